import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ListedTool } from "nahida-sdk";

/** What each server of a tool source last said. A change replaces the row, which gives it a new revision. */
export const toolLists = sqliteTable("tool_lists", {
  revision: integer().primaryKey({ autoIncrement: true }),
  /** A keyed hash of the server's settings, so that no row outlives them in effect. */
  key: text().notNull().unique(),
  /** The last good list. */
  list: text({ mode: "json" }).$type<{ tools: ListedTool[]; problems: string[] }>(),
  error: text(),
  /** Attempts that have failed in a row. */
  failures: integer().notNull(),
  retryAt: integer("retry_at").notNull(),
});
