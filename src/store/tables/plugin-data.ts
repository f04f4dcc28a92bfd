import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** What plugins keep for themselves. */
export const pluginData = sqliteTable(
  "plugin_data",
  {
    plugin: text().notNull(),
    kind: text({ enum: ["value", "blob"] }).notNull(),
    key: text().notNull(),
    size: integer().notNull(),
    /** Where the content is in the bucket, if it is not in `body`. */
    object: text(),
    /** A value's JSON, or a blob in Base64. It is last, so that adding up sizes does not read it. */
    body: text(),
  },
  (table) => [primaryKey({ columns: [table.plugin, table.kind, table.key] })],
);
