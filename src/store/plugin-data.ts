import { and, eq, gte, type SQL, sql } from "drizzle-orm";
import { STORAGE_LIMITS } from "nahida-sdk";
import { BucketBlobs } from "./blobs.ts";
import type { Database } from "./database.ts";
import { pluginData } from "./tables/plugin-data.ts";

export type Datum = typeof pluginData.$inferSelect;
export type Shelf = Pick<Datum, "plugin" | "kind">;
type Slot = Shelf & Pick<Datum, "key">;

export function objectsOf(bucket: R2Bucket, plugin: string): BucketBlobs {
  return new BucketBlobs(bucket, `plugin-data/${plugin}/`);
}

function isOn({ plugin, kind }: Shelf): SQL | undefined {
  return and(eq(pluginData.plugin, plugin), eq(pluginData.kind, kind));
}

function isAt(slot: Slot): SQL | undefined {
  return and(isOn(slot), eq(pluginData.key, slot.key));
}

export function readDatum(database: Database, slot: Slot): Promise<Datum | undefined> {
  return database.select().from(pluginData).where(isAt(slot)).get();
}

export async function listKeys(database: Database, shelf: Shelf, prefix: string): Promise<string[]> {
  const { key } = pluginData;
  const rows = await database
    .select({ key })
    .from(pluginData)
    .where(and(isOn(shelf), gte(key, prefix), sql`instr(${key}, ${prefix}) = 1`))
    .orderBy(key);
  return rows.map((row) => row.key);
}

/** The limits are checked in the statement that writes. Gives the object that is no longer referred to. */
export async function putDatum(
  database: Database,
  datum: Datum,
): Promise<{ isKept: boolean; replaced?: string | null }> {
  const { plugin, kind, key, size, object, body } = datum;
  const [inBucket, mostBytes] = object ? [1, STORAGE_LIMITS.allBlobBytes] : [0, STORAGE_LIMITS.allValueBytes];
  const isAlike = sql`(object IS NOT NULL) = ${inBucket}`;
  // What does not grow needs no count of the plugin's other rows.
  const fits = sql`EXISTS (SELECT 1 FROM ${pluginData} WHERE ${isAt(datum)} AND ${isAlike} AND size >= ${size})
    OR (
      SELECT count(*) < ${STORAGE_LIMITS.keys} AND total(size) FILTER (WHERE ${isAlike}) + ${size} <= ${mostBytes}
      FROM ${pluginData} WHERE plugin = ${plugin} AND NOT ${isAt(datum)}
    )`;
  const [[old], written] = await database.batch([
    database.select({ object: pluginData.object }).from(pluginData).where(isAt(datum)),
    database
      .insert(pluginData)
      .select(sql`SELECT ${plugin}, ${kind}, ${key}, ${size}, ${object}, ${body} WHERE ${fits}`)
      .onConflictDoUpdate({
        target: [pluginData.plugin, pluginData.kind, pluginData.key],
        set: { size, object, body: sql`excluded.body` },
      })
      .returning({ size: pluginData.size }),
  ]);
  return written.length > 0 ? { isKept: true, replaced: old?.object } : { isKept: false };
}

/** Gives the object that it referred to. */
export async function deleteDatum(database: Database, slot: Slot): Promise<string | null | undefined> {
  const [row] = await database.delete(pluginData).where(isAt(slot)).returning({ object: pluginData.object });
  return row?.object;
}

export async function hasPluginData(database: Database, plugin: string): Promise<boolean> {
  const rows = await database
    .select({ key: pluginData.key })
    .from(pluginData)
    .where(eq(pluginData.plugin, plugin))
    .limit(1);
  return rows.length > 0;
}

/** Deletes all that a plugin has kept. */
export async function erasePluginData(
  database: Database,
  bucket: R2Bucket | undefined,
  plugin: string,
): Promise<void> {
  await database.delete(pluginData).where(eq(pluginData.plugin, plugin));
  if (bucket) await objectsOf(bucket, plugin).deleteAll();
}
