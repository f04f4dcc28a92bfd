import { and, desc, eq, inArray, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Fact } from "nahida-sdk";
import { termsOf } from "../core/terms.ts";
import type { Database } from "./database.ts";
import { SHARED_SPACE } from "./files.ts";
import { listOf } from "./lists.ts";
import { factSpaces, facts } from "./tables/facts.ts";

// Every indexed term starts with its space's number, so a search reads no entry of any other space. Terms hold
// only letters and digits, and this mark stands for the prefix until SQLite has looked the number up.
const PREFIX = "@";
const MAX_QUERY_TERMS = 240;

export interface FactRow extends Omit<Fact, "scope"> {
  isShared: 0 | 1;
  tainted: 0 | 1;
}

export interface NewFact {
  text: string;
  /** Further words to find it by. */
  keywords?: string[];
  source: Fact["source"];
  tainted: boolean;
}

function prefixed(terms: SQLWrapper | string, spaceId: SQLWrapper): SQL {
  return sql`replace(${terms}, ${sql.raw(`'${PREFIX}'`)}, 's' || ${spaceId} || 'x')`;
}

/** An FTS5 query for any of a text's terms, or for those at its start and its end. Empty if it has none. */
export function matchFor(text: string): string {
  const terms = [...new Set(termsOf(text))];
  terms.splice(MAX_QUERY_TERMS / 2, Math.max(0, terms.length - MAX_QUERY_TERMS));
  return terms.map((term) => `"${PREFIX}${term}"`).join(" OR ");
}

/** A `FactRow`, in a query that names its tables `fact` and `space`. */
export const FACT_AS_JSON = sql`json_object('id', fact.id, 'text', fact.text, 'source', fact.source, 'at', fact.at,
  'tainted', fact.tainted, 'isShared', space.name = ${sql.raw(`'${SHARED_SPACE}'`)})`;

/** A JSON array of the facts in a space and the shared one that match best, by BM25. */
export function bestFacts(space: SQLWrapper | string, match: SQLWrapper | string, limit: number): SQL {
  return sql`(SELECT json_group_array(json(found)) FROM (
    SELECT ${FACT_AS_JSON} AS found
    FROM ${factSpaces} AS space CROSS JOIN fact_terms CROSS JOIN ${facts} AS fact
    WHERE ${match} != '' AND space.name IN (${space}, ${SHARED_SPACE})
      AND fact_terms MATCH ${prefixed(match, sql`space.id`)} AND fact.id = fact_terms.rowid
      AND fact.space = space.id
    ORDER BY bm25(fact_terms), fact.at DESC LIMIT ${limit}
  ))`;
}

export async function searchFacts(
  database: Database,
  space: string,
  text: string,
  limit: number,
): Promise<FactRow[]> {
  const row = await database.get<{ found: string }>(
    sql`SELECT ${bestFacts(space, matchFor(text), limit)} AS found`,
  );
  return JSON.parse(row.found);
}

/** Those of a space and the shared one, newest first: all up to `limit`, or the one with this id. */
export async function readFacts(
  database: Database,
  space: string,
  limit: number,
  id?: number,
): Promise<FactRow[]> {
  const rows = await database.all<{ found: string }>(sql`
    SELECT ${FACT_AS_JSON} AS found FROM ${factSpaces} AS space JOIN ${facts} AS fact ON fact.space = space.id
    WHERE space.name IN (${space}, ${SHARED_SPACE}) ${id === undefined ? sql`` : sql`AND fact.id = ${id}`}
    ORDER BY fact.at DESC, fact.id DESC LIMIT ${limit}`);
  return rows.map((row) => JSON.parse(row.found));
}

function idOf(space: string): SQL<number> {
  return sql`(SELECT id FROM ${factSpaces} WHERE name = ${space})`;
}

/** `spaces` are those of one person's accounts, or one group's. */
export async function deleteFacts(
  database: Database,
  spaces: [string, ...string[]],
  id: number | "all",
): Promise<number> {
  const ids = database.select({ id: factSpaces.id }).from(factSpaces).where(inArray(factSpaces.name, spaces));
  const which = and(inArray(facts.space, ids), id === "all" ? undefined : eq(facts.id, id));
  const forgot = { forgotAt: Date.now() };
  const [deleted] = await database.batch([
    database.delete(facts).where(which).returning({ id: facts.id }),
    database
      .insert(factSpaces)
      .values({ name: spaces[0], ...forgot })
      .onConflictDoUpdate({ target: factSpaces.name, set: forgot }),
  ]);
  return deleted.length;
}

/**
 * Deletes every fact of these spaces and those that these identities stated in groups, and takes the identities
 * off the rest. Each space keeps its name and the time, so that nothing said before now is consolidated. Returns
 * how many went.
 */
export async function eraseFacts(
  database: Database,
  spaces: string[],
  identities: string[],
): Promise<number> {
  const ids = database
    .select({ id: factSpaces.id })
    .from(factSpaces)
    .where(inArray(factSpaces.name, listOf(spaces)));
  const isByThem = inArray(facts.by, listOf(identities));
  // A noticed fact is by whoever spoke last, and may be about anyone.
  const isStated = and(isByThem, eq(facts.source, "stated"), sql`space IS NOT ${idOf(SHARED_SPACE)}`);
  const forgotAt = Date.now();
  const [deleted] = await database.batch([
    database
      .delete(facts)
      .where(or(inArray(facts.space, ids), isStated))
      .returning({ id: facts.id }),
    database.update(facts).set({ by: "" }).where(isByThem),
    ...spaces.map((name) =>
      database
        .insert(factSpaces)
        .values({ name, forgotAt })
        .onConflictDoUpdate({ target: factSpaces.name, set: { forgotAt } }),
    ),
  ]);
  return deleted.length;
}

export async function lastForgotAt(database: Database, space: string): Promise<number> {
  const row = await database.select().from(factSpaces).where(eq(factSpaces.name, space)).get();
  return row?.forgotAt ?? 0;
}

/**
 * Removes and adds facts in one transaction, and returns the ids of those that were added. Past `most`, the
 * oldest noticed facts go, and after them the oldest stated ones. With `forgotAt`, nothing is added or removed if
 * something has been forgotten here since that was read.
 */
export async function changeFacts(
  database: Database,
  space: string,
  change: { add: NewFact[]; remove?: number[]; by: string; most: number; forgotAt?: number },
): Promise<number[]> {
  const { add, remove = [], by, most, forgotAt } = change;
  const isCurrent =
    forgotAt === undefined
      ? sql`true`
      : sql`(SELECT forgot_at FROM ${factSpaces} WHERE name = ${space}) = ${forgotAt}`;
  const spaceId = idOf(space);
  const inSpace = eq(facts.space, spaceId);
  const kept = database
    .select({ id: facts.id })
    .from(facts)
    .where(inSpace)
    .orderBy(desc(eq(facts.source, "stated")), desc(facts.at), desc(facts.id));
  const inserts = add.map(({ text, keywords = [], source, tainted }) => {
    const terms = termsOf([text, ...keywords].join("\n"))
      .map((term) => PREFIX + term)
      .join(" ");
    const renewed = {
      at: sql`excluded.at`,
      source: sql`max(source, excluded.source)`,
      // Whoever stated it first, so that erasing them takes it, and erasing anyone else does not.
      by: sql`iif(source = 'stated', "by", excluded."by")`,
      tainted: sql`min(tainted, excluded.tainted)`,
      vectorFailures: 0,
    };
    // Every column, in the table's order.
    const row = sql`NULL, ${spaceId}, ${text}, ${source}, ${by}, ${Date.now()}, ${Number(tainted)},
      ${prefixed(terms, spaceId)}, NULL, 0, NULL`;
    return database
      .insert(facts)
      .select(sql`SELECT ${row} WHERE ${isCurrent}`)
      .onConflictDoUpdate({ target: [facts.space, facts.text], set: renewed })
      .returning({ id: facts.id });
  });
  const results = await database.batch([
    database.insert(factSpaces).values({ name: space }).onConflictDoNothing(),
    database.delete(facts).where(and(inSpace, inArray(facts.id, remove), isCurrent)),
    ...inserts,
    database.delete(facts).where(sql`id IN (SELECT id FROM (${kept}) LIMIT -1 OFFSET ${most})`),
  ]);
  return results.flatMap((result) => (Array.isArray(result) ? result.map((row) => row.id) : []));
}

export async function hasFact(database: Database, id: number): Promise<boolean> {
  return (await database.$count(facts, eq(facts.id, id))) > 0;
}
