import { eq, inArray, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { FACT_AS_JSON, type FactRow } from "./facts.ts";
import { SHARED_SPACE } from "./files.ts";
import { listOf } from "./lists.ts";
import { factSpaces, facts, factVectors } from "./tables/facts.ts";

// Bytes travel as hex, since D1 would send them as a JSON array of numbers.

/** A fact with no vector from the model in use. */
export interface Unembedded {
  id: number;
  /** How many calls that held it have failed. */
  failures: number;
}

/** One pass over the facts of a space and the shared one. Those with no sketch come newest first. */
export async function readSketches(
  database: Database,
  space: string,
  model: string,
): Promise<{ sketches: Map<number, Uint8Array>; unembedded: Unembedded[] }> {
  const rows = await database.values<[number, string | number]>(sql`
    SELECT fact.id, CASE WHEN fact.vector_model IS NOT ${model} THEN 0
      WHEN fact.sketch IS NULL THEN fact.vector_failures ELSE hex(fact.sketch) END
    FROM ${factSpaces} AS space CROSS JOIN ${facts} AS fact
    WHERE space.name IN (${space}, ${SHARED_SPACE}) AND fact.space = space.id`);
  const sketches = new Map<number, Uint8Array>();
  const unembedded: Unembedded[] = [];
  for (const [id, held] of rows) {
    if (typeof held === "string") sketches.set(id, Uint8Array.fromHex(held));
    else unembedded.push({ id, failures: held });
  }
  return { sketches, unembedded: unembedded.sort((a, b) => b.id - a.id) };
}

export async function readTexts(database: Database, ids: number[]): Promise<Map<number, string>> {
  const rows = await database
    .select({ id: facts.id, text: facts.text })
    .from(facts)
    .where(inArray(facts.id, listOf(ids)));
  return new Map(rows.map(({ id, text }) => [id, text]));
}

export async function readVectors(
  database: Database,
  model: string,
  ids: number[],
): Promise<{ fact: FactRow; vector: Int8Array }[]> {
  const rows = await database.values<[string, string]>(sql`
    SELECT ${FACT_AS_JSON}, hex(held.vector)
    FROM ${facts} AS fact CROSS JOIN ${factSpaces} AS space CROSS JOIN ${factVectors} AS held
    WHERE fact.id IN ${listOf(ids)} AND fact.vector_model = ${model} AND fact.sketch IS NOT NULL
      AND space.id = fact.space AND held.fact = fact.id`);
  return rows.map(([fact, hex]) => ({
    fact: JSON.parse(fact),
    vector: new Int8Array(Uint8Array.fromHex(hex).buffer),
  }));
}

/** A fact that has gone meanwhile gets none. */
export async function saveVectors(
  database: Database,
  model: string,
  made: { id: number; sketch: Uint8Array; vector: Int8Array }[],
): Promise<void> {
  const [first, ...rest] = made.flatMap(({ id, sketch, vector }) => [
    database
      .update(facts)
      .set({ vectorModel: model, vectorFailures: 0, sketch: sql`unhex(${sketch.toHex()})` })
      .where(eq(facts.id, id)),
    database
      .insert(factVectors)
      .select(sql`SELECT id, unhex(${new Uint8Array(vector).toHex()}) FROM ${facts} WHERE id = ${id}`)
      .onConflictDoUpdate({ target: factVectors.fact, set: { vector: sql`excluded.vector` } }),
  ]);
  if (first) await database.batch([first, ...rest]);
}

export async function countFailure(database: Database, model: string, ids: number[]): Promise<void> {
  await database.run(sql`
    UPDATE ${facts} SET vector_model = ${model}, sketch = NULL,
      vector_failures = iif(vector_model = ${model}, vector_failures, 0) + 1
    WHERE id IN ${listOf(ids)} AND (vector_model IS NOT ${model} OR sketch IS NULL)`);
}
