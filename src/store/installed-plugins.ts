import { eq, getTableColumns, sql } from "drizzle-orm";
import { BucketBlobs } from "./blobs.ts";
import { type Database, driverError, throwDriverError } from "./database.ts";
import { installedPlugins, pluginReleases } from "./tables/installed-plugins.ts";
import { settings } from "./tables/settings.ts";

/** A row of D1 has 2,000,000 bytes, and the declaration may take some. */
export const MAX_CODE_BYTES = { database: 1_300_000, bucket: 10_000_000 };

export type Installation = typeof installedPlugins.$inferSelect;
export type Release = Omit<typeof pluginReleases.$inferSelect, "code">;

const { code: _, ...releaseColumns } = getTableColumns(pluginReleases);
const codeIn = (bucket: R2Bucket): BucketBlobs => new BucketBlobs(bucket, "plugin-code/");

export function readCurrentReleases(database: Database): Promise<Release[]> {
  return database
    .select(releaseColumns)
    .from(installedPlugins)
    .innerJoin(pluginReleases, eq(pluginReleases.digest, installedPlugins.current))
    .orderBy(installedPlugins.id)
    .catch(throwDriverError);
}

export async function readInstallations(
  database: Database,
): Promise<{ installations: Installation[]; releases: Release[] }> {
  const [installations, releases] = await database.batch([
    database.select().from(installedPlugins).orderBy(installedPlugins.id),
    database.select(releaseColumns).from(pluginReleases),
  ]);
  return { installations, releases };
}

export async function readCode(
  database: Database,
  bucket: R2Bucket | undefined,
  digest: string,
): Promise<string | undefined> {
  const row = await database
    .select({ code: pluginReleases.code })
    .from(pluginReleases)
    .where(eq(pluginReleases.digest, digest))
    .get()
    .catch(throwDriverError);
  const bytes = row?.code === null && bucket ? await codeIn(bucket).get(digest) : undefined;
  return bytes ? new TextDecoder().decode(bytes) : (row?.code ?? undefined);
}

/** Keeps a release as the plugin's uploaded one. Of one that is there already, only the code is written again. */
export async function addRelease(
  database: Database,
  bucket: R2Bucket | undefined,
  { id, release, code: bytes }: { id: string; release: Release; code: Uint8Array },
): Promise<void> {
  const uploaded = release.digest;
  if (bucket) await codeIn(bucket).put(uploaded, bytes);
  const code = bucket ? null : new TextDecoder().decode(bytes);
  await database.batch([
    database
      .insert(pluginReleases)
      .values({ ...release, code })
      .onConflictDoUpdate({ target: pluginReleases.digest, set: { code: sql`excluded.code` } }),
    database
      .insert(installedPlugins)
      .values({ id, uploaded })
      .onConflictDoUpdate({ target: installedPlugins.id, set: { uploaded } }),
  ]);
}

/** Both or neither: false if another change took that version first. With no `current`, the plugin goes. */
export async function saveInstallation(
  database: Database,
  { id, ...digests }: Installation,
  saved: { version: number; sealed: string },
): Promise<boolean> {
  const own = eq(installedPlugins.id, id);
  const written = database.batch([
    database.insert(settings).values({ ...saved, savedAt: Date.now() }),
    digests.current
      ? database.update(installedPlugins).set(digests).where(own)
      : database.delete(installedPlugins).where(own),
  ]);
  return written.then(
    () => true,
    (error: unknown) => (/UNIQUE.*settings/.test(String(driverError(error))) ? false : Promise.reject(error)),
  );
}

/** The rows go last, so that a reset leaves nothing in the bucket for good. */
export async function deleteUnusedReleases(database: Database, bucket: R2Bucket | undefined): Promise<void> {
  const isUnused = sql`NOT EXISTS (SELECT 1 FROM ${installedPlugins} WHERE digest IN ("current", previous, uploaded))`;
  if (bucket) {
    const unused = await database
      .select({ digest: pluginReleases.digest })
      .from(pluginReleases)
      .where(isUnused);
    await codeIn(bucket).delete(unused.map(({ digest }) => digest));
  }
  await database.delete(pluginReleases).where(isUnused);
}

export async function saveConsultation(
  database: Database,
  digest: string,
  consulted: Pick<Release, "consultedFor" | "consultation">,
): Promise<void> {
  await database.update(pluginReleases).set(consulted).where(eq(pluginReleases.digest, digest));
}
