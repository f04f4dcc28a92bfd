import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { DAY, HOUR } from "../core/time.ts";
import { BucketBlobs } from "./blobs.ts";
import type { Database } from "./database.ts";
import { BODY_QUOTA, LEAST_BODY_BYTES } from "./file-quotas.ts";
import { listOf } from "./lists.ts";
import { bodies, chunks, files, fileVersions } from "./tables/files.ts";

/** 1,600,000 bytes in Base64, of the 2,000,000 that a row may have. */
const CHUNK_BYTES = 1_200_000;
const STORED_WITHIN = HOUR;
const UNDOABLE_FOR = DAY;

export type Statement = BatchItem<"sqlite">;

/** A body takes many round trips, and a session has to count each. */
export interface BodyStore {
  database(): Promise<Database>;
  bucket: R2Bucket | undefined;
}

export type Body = Omit<typeof bodies.$inferSelect, "dueAt">;

function blobsIn(bucket: R2Bucket): BucketBlobs {
  return new BucketBlobs(bucket, "files/");
}

/** Gives up for good the bodies that `which` selects. What a bucket holds of them waits for `emptyBucket`. */
export function giveUp(database: Database, which: SQL): [Statement, ...Statement[]] {
  return [
    database.update(bodies).set({ dueAt: 0 }).where(which),
    database.delete(chunks).where(sql`body IN (SELECT key FROM ${bodies} WHERE due_at = 0)`),
    database.delete(bodies).where(sql`due_at = 0 AND NOT in_bucket`),
  ];
}

// The plus keeps SQLite from looking for an index on due_at.
export const IS_UNUSED = sql`+due_at IS NULL AND NOT EXISTS (SELECT 1 FROM ${files} WHERE body = key)
  AND NOT EXISTS (SELECT 1 FROM ${fileVersions} WHERE body = key)`;

/** Deletes up to `limit` bodies that were given up. Their rows go last, so a reset leaves none behind. */
export async function emptyBucket(database: Database, bucket: R2Bucket, limit: number): Promise<void> {
  const rows = await database.select({ key: bodies.key }).from(bodies).where(sql`due_at = 0`).limit(limit);
  const keys = rows.map(({ key }) => key);
  if (keys.length === 0) return;
  await blobsIn(bucket).delete(keys);
  await database.delete(bodies).where(sql`key IN ${listOf(keys)}`);
}

/** Where the body would be counted: with all in its kind of storage, or with those of guests alone. */
function peersOf({ inBucket }: Body, guestsOnly: boolean): SQL {
  return sql`FROM ${bodies}
    WHERE in_bucket = ${Number(inBucket)} AND by_guest >= ${Number(guestsOnly)} AND due_at IS NOT 0`;
}

async function reserve(database: Database, body: Body): Promise<boolean> {
  const { key, space, bytes, inBucket, byGuest } = body;
  const quota = BODY_QUOTA[inBucket ? "bucket" : "database"];
  const fits = (guestsOnly: boolean, most: number): SQL =>
    sql`(SELECT total(max(bytes, ${LEAST_BODY_BYTES})) ${peersOf(body, guestsOnly)}) + ${bytes} <= ${most}`;
  const added = await database
    .insert(bodies)
    .select(
      sql`SELECT ${key}, ${space}, ${bytes}, ${Number(inBucket)}, ${Number(byGuest)}, ${Date.now() + STORED_WITHIN}
        WHERE ${and(fits(false, quota.bot), byGuest ? fits(true, quota.guests) : undefined)}`,
    )
    .returning({ key: bodies.key });
  return added.length > 0;
}

/** Drops as many bytes of the oldest versions as the body has. A guest displaces only what guests stored. */
async function makeRoom(database: Database, body: Body): Promise<void> {
  const isOldest = sql`id IN (
    SELECT id FROM (
      SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS freed FROM ${fileVersions}
      WHERE replaced_at < ${Date.now() - UNDOABLE_FOR} AND body IN (SELECT key ${peersOf(body, body.byGuest)})
    ) WHERE freed < ${body.bytes}
  )`;
  await database.batch([database.delete(fileVersions).where(isOldest), ...giveUp(database, IS_UNUSED)]);
}

/**
 * Stores a body that no file has yet, or returns false if the bot has no room. Its row comes first, so that the
 * sweep finds whatever a reset leaves.
 */
export async function putBody(
  { database, bucket }: BodyStore,
  body: Body,
  bytes: Uint8Array,
): Promise<boolean> {
  const { key } = body;
  if (!(await reserve(await database(), body))) {
    await makeRoom(await database(), body);
    if (!(await reserve(await database(), body))) return false;
  }
  if (bucket) await blobsIn(bucket).put(key, bytes);
  for (let at = 0; !bucket && at < bytes.length; at += CHUNK_BYTES) {
    const base64 = bytes.subarray(at, at + CHUNK_BYTES).toBase64();
    await (await database())
      .insert(chunks)
      .select(sql`SELECT key, ${at}, ${base64} FROM ${bodies} WHERE key = ${key} AND due_at > 0`);
  }
  return true;
}

/** Gives up a body unless a file has taken it. An erasure may have removed its row while it was being stored. */
export async function abandonBody(database: Database, body: Body): Promise<void> {
  await database.batch([
    database
      .insert(bodies)
      .values({ ...body, dueAt: 0 })
      .onConflictDoNothing(),
    ...giveUp(database, sql`${eq(bodies.key, body.key)} AND ${isNotNull(bodies.dueAt)}`),
  ]);
}

/** Chunks come first, so that they stay readable once a bucket is added. `undefined` if the body is gone. */
export async function getBody(
  { database, bucket }: BodyStore,
  key: string,
  length: number,
): Promise<Uint8Array | undefined> {
  let bytes: Uint8Array | undefined;
  for (let at = 0; at < length; ) {
    const chunk = await (await database())
      .select({ base64: chunks.base64 })
      .from(chunks)
      .where(and(eq(chunks.body, key), eq(chunks.place, at)))
      .get();
    if (!chunk) return bucket && blobsIn(bucket).get(key);
    bytes ??= new Uint8Array(length);
    at += bytes.subarray(at).setFromBase64(chunk.base64).written;
  }
  return bytes;
}
