import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The list of nodes. All else about one is kept by its gateway. */
export const nodes = sqliteTable("nodes", {
  name: text().primaryKey(),
  pairedAt: integer("paired_at").notNull(),
});

/** The pairing codes that are open, as keyed hashes. Each name has one at most. */
export const nodeCodes = sqliteTable("node_codes", {
  name: text().primaryKey(),
  hash: text().notNull(),
  relays: text({ mode: "json" }).$type<string[]>().notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** One row: where the bot was last set up. A session sees no request, so it cannot tell by itself. */
export const address = sqliteTable("address", {
  id: integer().primaryKey(),
  origin: text().notNull(),
});
