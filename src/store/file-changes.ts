import { and, desc, eq, getTableColumns, notInArray, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type Database, driverError } from "./database.ts";
import { type FileAddress, isAt, type StoredFile } from "./files.ts";
import { files, fileVersions } from "./tables/files.ts";

/** For each space. Earlier versions count towards `bytes`, and the oldest make way. */
export const QUOTA = { files: 1000, bytes: 10_000_000, skills: 30, versions: 500, versionsOfFile: 10 };

export interface StoredChange extends FileAddress {
  /** Absent if there must be no such file yet. */
  from: Pick<StoredFile, "version" | "bytes"> | undefined;
  /** Absent to delete the file. */
  to: Omit<StoredFile, keyof FileAddress | "workspace"> | undefined;
}

type Statement = BatchItem<"sqlite">;

/**
 * D1 rolls a batch back only on an error, and SQLite can raise one only in a trigger. So a check inserts a
 * row with a null in it, and the column that the error names tells which check it was.
 */
const REFUSALS = { stale: "space", full: "path" } as const;
export type Refusal = keyof typeof REFUSALS;

function refuseIf(database: Database, refusal: Refusal, condition: SQL): Statement {
  const row = Object.keys(getTableColumns(files)).map((name) => (name === REFUSALS[refusal] ? "NULL" : "0"));
  return database.insert(files).select(sql`SELECT ${sql.raw(row.join())} WHERE ${condition}`);
}

function change(database: Database, { from, to, space, path }: StoredChange): Statement[] {
  const isFile = isAt(files, { space, path });
  const isVersion = isAt(fileVersions, { space, path });
  const version = sql`(SELECT version FROM ${files} WHERE ${isFile})`;
  const check = refuseIf(database, "stale", sql`${version} IS NOT ${from?.version ?? null}`);
  if (!from) return to ? [check, database.insert(files).values({ ...to, space, path })] : [check];

  const newest = database
    .select({ id: fileVersions.id })
    .from(fileVersions)
    .where(isVersion)
    .orderBy(desc(fileVersions.id))
    .limit(QUOTA.versionsOfFile);
  return [
    check,
    database
      .insert(fileVersions)
      .select(sql`SELECT NULL, space, path, bytes, tainted, content FROM ${files} WHERE ${isFile}`),
    database.delete(fileVersions).where(and(isVersion, notInArray(fileVersions.id, newest))),
    to ? database.update(files).set(to).where(isFile) : database.delete(files).where(isFile),
  ];
}

/** What has just been replaced must fit too, so that the latest change can always be undone. */
function keepToQuota(database: Database, space: string, changes: StoredChange[]): Statement[] {
  const replaced = changes.reduce((sum, { from }) => sum + (from?.bytes ?? 0), 0);
  const ofSpace = sql`FROM ${files} WHERE ${eq(files.space, space)}`;
  const isOver = sql`(
    SELECT count(*) > ${QUOTA.files} OR count(skill) > ${QUOTA.skills}
      OR total(bytes) + ${replaced} > ${QUOTA.bytes} ${ofSpace}
  )`;
  const isSurplus = sql`id IN (
    SELECT id FROM (
      SELECT id, count(*) OVER newer AS place, sum(bytes) OVER newer AS held
      FROM ${fileVersions} WHERE space = ${space} WINDOW newer AS (ORDER BY id DESC)
    ) WHERE place > ${QUOTA.versions} OR held > ${QUOTA.bytes} - (SELECT total(bytes) ${ofSpace})
  )`;
  return [refuseIf(database, "full", isOver), database.delete(fileVersions).where(isSurplus)];
}

/** Makes all the changes, or none and says why. */
export async function changeFiles(database: Database, changes: StoredChange[]): Promise<Refusal | undefined> {
  const [first, ...rest] = [
    ...changes.flatMap((one) => change(database, one)),
    ...[...Map.groupBy(changes, ({ space }) => space)].flatMap(([space, own]) =>
      keepToQuota(database, space, own),
    ),
  ];
  try {
    if (first) await database.batch([first, ...rest]);
    return undefined;
  } catch (error) {
    const column = /NOT NULL constraint failed: files\.(\w+)/.exec(String(driverError(error)))?.[1];
    if (column === REFUSALS.stale) return "stale";
    if (column === REFUSALS.full) return "full";
    throw error;
  }
}
