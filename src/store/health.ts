import { sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { bodies } from "./tables/files.ts";
import { sessions } from "./tables/work.ts";

export async function readSchema(database: Database): Promise<{ version: number; tables: string[] }> {
  const [applied, tables] = await Promise.all([
    database.all(sql`SELECT version FROM migrations`),
    database.all<{ name: string }>(sql`SELECT name FROM sqlite_master WHERE type = 'table'`),
  ]);
  return { version: applied.length, tables: tables.map(({ name }) => name) };
}

/** `overdue` counts the sessions whose work was due before `dueBefore`. */
export async function readHealth(
  database: Database,
  dueBefore: number,
): Promise<{ overdue: number; undelivered: number; usesBucket: boolean }> {
  const row = await database.get<{ overdue: number; undelivered: number; usesBucket: number }>(sql`
    SELECT count(*) FILTER (WHERE due_at < ${dueBefore}) AS overdue, total(undelivered) AS undelivered,
      EXISTS (SELECT 1 FROM ${bodies} WHERE in_bucket AND due_at IS NULL) AS usesBucket
    FROM ${sessions}`);
  return { ...row, usesBucket: row.usesBucket === 1 };
}

export async function hasGroups(database: Database, channel: string): Promise<boolean> {
  const rows = await database.all(sql`
    SELECT 1 FROM ${sessions} WHERE id > ${`${channel}:`} AND id < ${`${channel};`} AND kind = 'group' LIMIT 1`);
  return rows.length > 0;
}
