import { and, desc, eq, gt, gte, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Person, Trigger } from "nahida-sdk";
import type { Database } from "./database.ts";
import { groups, links, people } from "./tables/access.ts";
import { factSpaces, facts } from "./tables/facts.ts";
import { files } from "./tables/files.ts";
import { sessions } from "./tables/work.ts";

// The bot-wide lists that an admin pages through.

export interface Range {
  after?: string;
  search?: string;
  limit: number;
}

/** Not LIKE, whose patterns D1 limits to 50 bytes. */
function holds(text: SQLWrapper, search: string | undefined): SQL {
  return search ? sql`instr(lower(${text}), lower(${search}))` : sql`true`;
}

export interface SessionRange extends Omit<Range, "after"> {
  before?: { activeAt: number; id: string };
  kind?: "private" | "group";
  only?: "undelivered";
}

/** It reads the whole directory: an index on `active_at` would cost turns a row. */
export function pageOfSessions(
  database: Database,
  { before, kind, only, search, limit }: SessionRange,
): Promise<Omit<typeof sessions.$inferSelect, "dueAt" | "hasJobs">[]> {
  const { id, name, activeAt, undelivered } = sessions;
  return database
    .select({ id, kind: sessions.kind, name, activeAt, undelivered })
    .from(sessions)
    .where(
      and(
        before && sql`(${activeAt}, ${id}) < (${before.activeAt}, ${before.id})`,
        kind && eq(sessions.kind, kind),
        only && gt(undelivered, 0),
        holds(sql`${id} || ' ' || ${name}`, search),
      ),
    )
    .orderBy(desc(activeAt), desc(id))
    .limit(limit);
}

export function sessionsWithJobs(
  database: Database,
  from: string,
  limit: number,
): Promise<{ id: string; name: string }[]> {
  return database
    .select({ id: sessions.id, name: sessions.name })
    .from(sessions)
    .where(and(gte(sessions.id, from), eq(sessions.hasJobs, true)))
    .orderBy(sessions.id)
    .limit(limit);
}

export interface PersonRow {
  identity: string;
  /** The identity that this one is linked to. */
  person: string | null;
  name: string;
  role: Person["role"] | null;
  addedAt: number | null;
}

/** Those whom an owner gave a role, and those in `listed`. */
export function pageOfPeople(
  database: Database,
  listed: string[],
  { after = "", search, limit }: Range,
): Promise<PersonRow[]> {
  const chatName = (identity: SQL): SQL =>
    sql`(SELECT name FROM ${sessions} WHERE id = ${identity} AND kind = 'private')`;
  const nameOf = (identity: SQL): SQL => sql`coalesce(nullif(own.name, ''), ${chatName(identity)}, '')`;
  const isWanted = (identity: SQL): SQL =>
    sql`${identity} > ${after} AND ${holds(sql`${identity} || ' ' || ${nameOf(identity)}`, search)}`;
  return database.all(sql`
    SELECT known.identity, link.person, ${nameOf(sql`known.identity`)} AS name,
      coalesce(own.role, main.role) AS role, own.added_at AS addedAt
    FROM (
      SELECT identity FROM ${people} AS own WHERE ${isWanted(sql`identity`)}
      UNION SELECT value FROM json_each(${JSON.stringify(listed)}) LEFT JOIN ${people} AS own ON identity = value
        WHERE ${isWanted(sql`value`)}
      ORDER BY 1 LIMIT ${limit}
    ) AS known
    LEFT JOIN ${people} AS own ON own.identity = known.identity
    LEFT JOIN ${links} AS link ON link.identity = known.identity
    LEFT JOIN ${people} AS main ON main.identity = link.person
    ORDER BY 1`);
}

/** A topic's session is its group's id, a colon and a number. A group's own id has a word or a minus before its number. */
const GROUP_OF_SESSION = sql`iif(id GLOB '*[0-9]:[0-9]*', rtrim(rtrim(id, '0123456789'), ':'), id)`;

/** A group that has moved is listed under its new id, where its choices are. */
export async function pageOfGroups(
  database: Database,
  { after = "", limit }: Range,
): Promise<{ id: string; enabled: boolean | null; trigger: Trigger | null }[]> {
  const rows = await database.all<{ id: string; enabled: number | null; trigger: Trigger | null }>(sql`
    SELECT id, enabled, "trigger" FROM (
      SELECT id FROM ${groups} UNION SELECT ${GROUP_OF_SESSION} FROM ${sessions} WHERE kind = 'group' AND id > ${after}
    ) LEFT JOIN ${groups} USING (id)
    WHERE id > ${after} AND id NOT IN (
      SELECT substr(id, 1, instr(id, ':')) || former_id FROM ${groups} WHERE former_id IS NOT NULL
    )
    ORDER BY id LIMIT ${limit}`);
  return rows.map((row) => ({ ...row, enabled: row.enabled === null ? null : row.enabled === 1 }));
}

export function pageOfSpaces(
  database: Database,
  { after = "", search, limit }: Range,
): Promise<{ id: string; name: string }[]> {
  const isWanted = (space: SQLWrapper): SQL =>
    sql`${space} > ${after} AND ${space} != 'shared' AND ${holds(space, search)}`;
  return database.all(sql`
    SELECT space AS id, coalesce(nullif(person.name, ''), chat.name, '') AS name FROM (
      SELECT space FROM ${files} WHERE ${isWanted(sql`space`)}
      UNION SELECT name FROM ${factSpaces} AS holder
        WHERE ${isWanted(sql`name`)} AND EXISTS (SELECT 1 FROM ${facts} WHERE space = holder.id)
      ORDER BY 1 LIMIT ${limit}
    )
    LEFT JOIN ${people} AS person ON person.identity = substr(space, instr(space, ':') + 1)
    LEFT JOIN ${sessions} AS chat ON chat.id = substr(space, instr(space, ':') + 1)
    ORDER BY 1`);
}
