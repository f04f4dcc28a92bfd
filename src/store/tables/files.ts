import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const files = sqliteTable(
  "files",
  {
    space: text().notNull(),
    workspace: text().notNull().default("main"),
    path: text().notNull(),
    bytes: integer().notNull(),
    writtenBy: text("written_by").notNull(),
    writtenAt: integer("written_at").notNull(),
    /** Whether outside text may be behind its content. Reading it then marks a conversation. */
    tainted: integer({ mode: "boolean" }).notNull(),
    /** A digest of its place and content. */
    version: text().notNull(),
    /** A skill's line in the system prompt. */
    skill: text(),
    // Last, so that reading the columns above does not read through it.
    content: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.path] }),
    index("files_skills").on(table.space, table.path, table.skill).where(sql`skill IS NOT NULL`),
    index("files_checklists").on(table.space).where(sql`path = 'HEARTBEAT.md'`),
  ],
);

/** What files held before they were changed or deleted. A higher id is newer. */
export const fileVersions = sqliteTable(
  "file_versions",
  {
    id: integer().primaryKey(),
    space: text().notNull(),
    path: text().notNull(),
    bytes: integer().notNull(),
    tainted: integer({ mode: "boolean" }).notNull(),
    content: text().notNull(),
  },
  (table) => [index("file_versions_file").on(table.space, table.path)],
);
