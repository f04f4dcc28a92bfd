import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Each row is the whole layer of saved settings, encrypted. The highest version is in force. */
export const settings = sqliteTable("settings", {
  version: integer().primaryKey(),
  sealed: text().notNull(),
  savedAt: integer("saved_at").notNull(),
});
