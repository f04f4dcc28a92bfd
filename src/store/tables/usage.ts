import { integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The ledger. Days are UTC, and `counted` is what the caps count. */
export const usage = sqliteTable(
  "usage",
  {
    day: text().notNull(),
    person: text().notNull(),
    session: text().notNull(),
    model: text().notNull(),
    job: text().notNull(),
    calls: integer().notNull(),
    input: integer().notNull(),
    output: integer().notNull(),
    cached: integer().notNull(),
    cacheWrite: integer("cache_write").notNull(),
    reasoning: integer().notNull(),
    counted: integer().notNull(),
    cost: real().notNull(),
    /** The session's number for the latest call in this row, so that a call sent twice counts once. */
    lastCall: integer("last_call").notNull(),
  },
  (table) => [primaryKey({ columns: [table.day, table.person, table.session, table.model, table.job] })],
);

/** Each day's counted tokens, so that checking the bot's cap reads one row. */
export const totals = sqliteTable("totals", {
  day: text().primaryKey(),
  bot: integer().notNull(),
  others: integer().notNull(),
  /** The day's metrics, as JSON. See `Counts`. */
  counts: text().notNull().default("{}"),
  /** The day's last runs and errors. See `Happening`. */
  lines: text().notNull().default(""),
});
