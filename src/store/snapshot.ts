import { sql } from "drizzle-orm";
import type { Role } from "nahida-sdk";
import { type Database, prepared } from "./database.ts";
import { SHARED_SPACE } from "./files.ts";
import { files, people, settings, totals, usage } from "./schema.ts";

const param = sql.placeholder;

const versions = {
  schemaVersion: sql<number>`(SELECT count(*) FROM migrations)`,
  settingsVersion: sql<number>`(SELECT coalesce(max(version), 0) FROM ${settings})`,
  /** Null when the caller has this version already. */
  sealedSettings: sql<string | null>`(
    SELECT CASE WHEN version != ${param("knownVersion")} THEN sealed END
    FROM ${settings} ORDER BY version DESC LIMIT 1
  )`,
};

const selectVersions = prepared((database) => database.select(versions).from(sql`(SELECT 1)`).prepare());

const selectSnapshot = prepared((database) =>
  database
    .select({
      ...versions,
      role: sql<Role | null>`(SELECT role FROM ${people} WHERE identity = ${param("identity")})`,
      instructions: sql`(
        SELECT json_group_object(path, content) FROM ${files}
        WHERE (space = ${SHARED_SPACE} AND path IN ('AGENTS.md', 'SOUL.md'))
          OR (space = ${param("space")} AND path = 'USER.md')
      )`.mapWith((json: string): Record<string, string> => JSON.parse(json)),
      botSpent: sql<number>`(SELECT total(bot) FROM ${totals} WHERE day = ${param("day")})`,
      othersSpent: sql<number>`(SELECT total(others) FROM ${totals} WHERE day = ${param("day")})`,
      personSpent: sql<number>`(
        SELECT total(counted) FROM ${usage} WHERE day = ${param("day")} AND person = ${param("identity")}
      )`,
    })
    .from(sql`(SELECT 1)`)
    .prepare(),
);

export interface Versions {
  schemaVersion: number;
  settingsVersion: number;
  sealedSettings: string | null;
}

export interface Snapshot extends Versions {
  role: Role | null;
  instructions: Record<string, string>;
  botSpent: number;
  othersSpent: number;
  personSpent: number;
}

function only<Row>(row: Row | undefined): Row {
  if (!row) throw new Error("A select of constants returned no row.");
  return row;
}

export async function readVersions(database: Database, knownVersion: number): Promise<Versions> {
  return only(await selectVersions(database).get({ knownVersion }));
}

/** All that a turn needs from D1, in its one round trip. */
export async function readSnapshot(
  database: Database,
  query: { knownVersion: number; identity: string; space: string; day: string },
): Promise<Snapshot> {
  return only(await selectSnapshot(database).get(query));
}
