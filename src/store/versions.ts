import { sql } from "drizzle-orm";
import { QueryBuilder } from "drizzle-orm/sqlite-core";
import { type Database, prepared } from "./database.ts";
import { settings } from "./tables/settings.ts";
import { changedToolLists, type SentList } from "./tool-lists.ts";

const param = sql.placeholder;

/** What an isolate has already, and need not be sent again. */
export type Known = { knownVersion: number; knownRevision: number };

export const NOTHING_KNOWN: Known = { knownVersion: 0, knownRevision: 0 };

const settingsVersions = {
  schemaVersion: sql<number>`(SELECT count(*) FROM migrations)`,
  settingsVersion: sql<number>`(SELECT coalesce(max(version), 0) FROM ${settings})`,
  /** Null when the caller has this version already. */
  sealedSettings: sql<string | null>`(
    SELECT CASE WHEN version != ${param("knownVersion")} THEN sealed END
    FROM ${settings} ORDER BY version DESC LIMIT 1
  )`,
};

/** Only a turn reads the lists of tools. They could take all of a Worker's CPU time. */
export const versions = { ...settingsVersions, toolLists: changedToolLists };

const selectVersions = prepared((database) =>
  database.select(settingsVersions).from(sql`(SELECT 1)`).prepare(),
);

/** Builds that statement with no database, so that the builder has been compiled. */
export function rehearseVersions(): void {
  new QueryBuilder().select(settingsVersions).from(sql`(SELECT 1)`).toSQL();
}

export interface Versions {
  schemaVersion: number;
  settingsVersion: number;
  sealedSettings: string | null;
  toolLists?: SentList[] | null;
}

export function only<Row>(row: Row | undefined): Row {
  if (!row) throw new Error("A select of constants returned no row.");
  return row;
}

export async function readVersions(database: Database, known: Known): Promise<Versions> {
  return only(await selectVersions(database).get(known));
}
