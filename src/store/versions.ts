import { sql } from "drizzle-orm";
import { type Database, prepared } from "./database.ts";
import { settings } from "./tables/settings.ts";

const param = sql.placeholder;

/** What an isolate has already, and need not be sent again. */
export type Known = { knownVersion: number };

export const NOTHING_KNOWN: Known = { knownVersion: 0 };

export const versions = {
  schemaVersion: sql<number>`(SELECT count(*) FROM migrations)`,
  settingsVersion: sql<number>`(SELECT coalesce(max(version), 0) FROM ${settings})`,
  /** Null when the caller has this version already. */
  sealedSettings: sql<string | null>`(
    SELECT CASE WHEN version != ${param("knownVersion")} THEN sealed END
    FROM ${settings} ORDER BY version DESC LIMIT 1
  )`,
};

const selectVersions = prepared((database) => database.select(versions).from(sql`(SELECT 1)`).prepare());

export interface Versions {
  schemaVersion: number;
  settingsVersion: number;
  sealedSettings: string | null;
}

export function only<Row>(row: Row | undefined): Row {
  if (!row) throw new Error("A select of constants returned no row.");
  return row;
}

export async function readVersions(database: Database, known: Known): Promise<Versions> {
  return only(await selectVersions(database).get(known));
}
