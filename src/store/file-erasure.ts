import { type SQL, sql } from "drizzle-orm";
import { PERSON_SPACE } from "../core/access.ts";
import type { Database } from "./database.ts";
import { emptyBucket, giveUp, IS_UNUSED, type Statement } from "./file-bodies.ts";
import { listOf } from "./lists.ts";
import { bodies, files, fileVersions, guestSpaces } from "./tables/files.ts";
import { homes, workspaces } from "./tables/workspaces.ts";
import { RESTORABLE_FOR } from "./workspaces.ts";

/** One call to R2 deletes 1,000 objects. */
const BODIES_PER_SWEEP = 1000;
/** As many keys as fit in one parameter. The sweep takes any more. */
const BODIES_PER_ERASURE = 40_000;

function deleteWhere(database: Database, condition: SQL): Statement[] {
  return [files, fileVersions, guestSpaces, homes].map((table) => database.delete(table).where(condition));
}

/**
 * Erases all that these spaces hold in every workspace, and their people's names from what they wrote elsewhere.
 * Give a space for each identity of a person. It takes three round trips to D1 at most, and is safe to repeat.
 */
export async function eraseFiles(
  database: Database,
  bucket: R2Bucket | undefined,
  spaces: string[],
): Promise<void> {
  const isTheirs = sql`space IN ${listOf(spaces)}`;
  const identities = listOf(
    spaces.filter((space) => space.startsWith(PERSON_SPACE)).map((space) => space.slice(PERSON_SPACE.length)),
  );
  await database.batch([
    ...giveUp(database, isTheirs),
    ...deleteWhere(database, isTheirs),
    database.update(files).set({ writtenBy: "" }).where(sql`written_by IN ${identities}`),
    database.update(workspaces).set({ madeBy: "" }).where(sql`made_by IN ${identities}`),
  ]);
  if (bucket) await emptyBucket(database, bucket, BODIES_PER_ERASURE);
}

/**
 * For the cron tick. Erases the workspaces that can no longer be restored, and the bodies that no file has.
 * With nothing to do it makes one small query, and otherwise four at most.
 */
export async function sweepFiles(
  database: Database,
  bucket: R2Bucket | undefined,
  now: number = Date.now(),
): Promise<void> {
  const isExpired = sql`deleted_at <= ${now - RESTORABLE_FOR}`;
  const isLate = sql`due_at BETWEEN 1 AND ${now}`;
  const due = await database
    .select({
      expired: sql<0 | 1>`EXISTS (SELECT 1 FROM ${workspaces} WHERE ${isExpired})`,
      late: sql<0 | 1>`EXISTS (SELECT 1 FROM ${bodies} WHERE ${isLate})`,
      givenUp: sql<0 | 1>`EXISTS (SELECT 1 FROM ${bodies} WHERE due_at = 0)`,
    })
    .from(sql`(SELECT 1)`)
    .get();
  if (due?.expired || due?.late) {
    const purge = [
      ...deleteWhere(database, sql`workspace IN (SELECT id FROM ${workspaces} WHERE ${isExpired})`),
      database.delete(workspaces).where(isExpired),
      ...giveUp(database, IS_UNUSED),
    ];
    await database.batch([...giveUp(database, isLate), ...(due.expired ? purge : [])]);
  }
  if (bucket && (due?.expired || due?.late || due?.givenUp))
    await emptyBucket(database, bucket, BODIES_PER_SWEEP);
}
