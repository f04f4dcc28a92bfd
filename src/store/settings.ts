import { desc, eq, lt } from "drizzle-orm";
import type { Database } from "./database.ts";
import { settings } from "./tables/settings.ts";

/** False if another change took this version first. */
export async function insertSettings(database: Database, version: number, sealed: string): Promise<boolean> {
  const inserted = await database
    .insert(settings)
    .values({ version, sealed, savedAt: Date.now() })
    .onConflictDoNothing()
    .returning({ version: settings.version });
  return inserted.length > 0;
}

export async function readSealed(database: Database, version: number): Promise<string | undefined> {
  const row = await database
    .select({ sealed: settings.sealed })
    .from(settings)
    .where(eq(settings.version, version))
    .get();
  return row?.sealed;
}

/** Newest first. */
export function settingsBefore(
  database: Database,
  version: number | undefined,
  limit: number,
): Promise<(typeof settings.$inferSelect)[]> {
  return database
    .select()
    .from(settings)
    .where(version === undefined ? undefined : lt(settings.version, version))
    .orderBy(desc(settings.version))
    .limit(limit);
}
