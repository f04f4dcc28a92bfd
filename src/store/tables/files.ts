import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const files = sqliteTable(
  "files",
  {
    space: text().notNull(),
    workspace: text().notNull(),
    path: text().notNull(),
    bytes: integer().notNull(),
    writtenBy: text("written_by").notNull(),
    writtenAt: integer("written_at").notNull(),
    /** Whether outside text may be behind its content. Reading it then marks a conversation. */
    tainted: integer({ mode: "boolean" }).notNull(),
    /** A digest of its space, path and content. */
    version: text().notNull(),
    /** A skill's line in the system prompt. */
    skill: text(),
    /** The key of a large or binary file's body. Its `content` is empty. */
    body: text(),
    // Last, so that reading the columns above does not read through it.
    content: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.workspace, table.path] }),
    index("files_skills")
      .on(table.space, table.workspace, table.path, table.skill)
      .where(sql`skill IS NOT NULL`),
    index("files_checklists").on(table.space).where(sql`path = 'HEARTBEAT.md'`),
    index("files_bodies").on(table.body).where(sql`body IS NOT NULL`),
  ],
);

/** What files held before they were changed or deleted. A higher id is newer. */
export const fileVersions = sqliteTable(
  "file_versions",
  {
    id: integer().primaryKey(),
    space: text().notNull(),
    workspace: text().notNull(),
    path: text().notNull(),
    bytes: integer().notNull(),
    replacedAt: integer("replaced_at").notNull(),
    tainted: integer({ mode: "boolean" }).notNull(),
    version: text().notNull(),
    body: text(),
    content: text().notNull(),
  },
  (table) => [
    index("file_versions_file").on(table.space, table.workspace, table.path),
    index("file_versions_bodies").on(table.body).where(sql`body IS NOT NULL`),
  ],
);

/** The bytes of large and binary files. A body never changes, so files and versions of one space can share it. */
export const bodies = sqliteTable(
  "file_bodies",
  {
    key: text().primaryKey(),
    space: text().notNull(),
    bytes: integer().notNull(),
    inBucket: integer("in_bucket", { mode: "boolean" }).notNull(),
    byGuest: integer("by_guest", { mode: "boolean" }).notNull(),
    /** Null while it is in use, a deadline while it is being stored, and 0 once it is given up for good. */
    dueAt: integer("due_at"),
  },
  (table) => [
    index("file_bodies_space").on(table.space),
    index("file_bodies_due").on(table.dueAt).where(sql`due_at IS NOT NULL`),
  ],
);

/** A body where there is no bucket. In Base64, since D1 sends a BLOB as a JSON array with a number for each byte. */
export const chunks = sqliteTable(
  "file_chunks",
  { body: text().notNull(), place: integer().notNull(), base64: text().notNull() },
  (table) => [primaryKey({ columns: [table.body, table.place] })],
);

/** How much text each space that guests write in holds, so that the sum reads one row for each. */
export const guestSpaces = sqliteTable(
  "guest_spaces",
  { space: text().notNull(), workspace: text().notNull(), held: integer().notNull() },
  (table) => [primaryKey({ columns: [table.space, table.workspace] })],
);
