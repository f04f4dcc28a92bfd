import { blob, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Fact } from "nahida-sdk";

/** A short number for each space that has facts. */
export const factSpaces = sqliteTable("fact_spaces", {
  id: integer().primaryKey(),
  name: text().notNull().unique(),
  /** When something was last forgotten here. Nothing said before then is consolidated, or it could come back. */
  forgotAt: integer("forgot_at").notNull().default(0),
});

/** Triggers keep `terms` in the full-text table `fact_terms`, which can be dropped and rebuilt from here. */
export const facts = sqliteTable(
  "facts",
  {
    // Never used twice, since chats go on naming a fact by it.
    id: integer().primaryKey({ autoIncrement: true }),
    space: integer().notNull(),
    text: text().notNull(),
    source: text().$type<Fact["source"]>().notNull(),
    by: text().notNull(),
    at: integer().notNull(),
    /** Whether outside text may be behind it. Recalling it then marks a conversation. */
    tainted: integer({ mode: "boolean" }).notNull(),
    terms: text().notNull(),
    /** The embedding model, and its number of dimensions, that the next two columns and the vector are from. */
    vectorModel: text("vector_model"),
    vectorFailures: integer("vector_failures").notNull().default(0),
    /** A short form of the vector. Absent while there is none. */
    sketch: blob(),
  },
  (table) => [uniqueIndex("facts_text").on(table.space, table.text)],
);

/** A signed byte for each dimension, apart from `facts` so that no other query reads past it. A trigger deletes it. */
export const factVectors = sqliteTable("fact_vectors", {
  fact: integer().primaryKey(),
  vector: blob().notNull(),
});
