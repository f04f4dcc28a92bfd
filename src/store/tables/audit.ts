import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** What was done or refused, in order. It has no index, so that an entry costs one row written. */
export const audit = sqliteTable("audit", {
  id: integer().primaryKey(),
  at: integer().notNull(),
  /** Such as `node.called`. */
  event: text().notNull(),
  /** What it concerns, such as a node's name or a plugin's id. */
  subject: text().notNull(),
  /** An identity, or `admin` for the API. Null if nobody caused it. */
  actor: text(),
  session: text(),
  detail: text({ mode: "json" }).$type<Record<string, string | number | boolean>>().notNull(),
});
