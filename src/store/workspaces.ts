import { and, eq, isNull, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { DAY, utcDay } from "../core/time.ts";
import { type Database, driverError } from "./database.ts";
import { SHARED_SPACE, type StoredFile } from "./files.ts";
import { files } from "./tables/files.ts";
import { homes, workspaces } from "./tables/workspaces.ts";

/** The id and the name of the workspace that a bot starts with. */
export const FIRST_WORKSPACE = "main";
export const RESTORABLE_FOR = 30 * DAY;
/** Those that can still be restored included. */
export const MAX_WORKSPACES = 50;

export type WorkspaceRow = typeof workspaces.$inferSelect;

/** The id of a chat's workspace: the one it chose, or else its space's home, or else the default. */
export function workspaceFor(chosen: SQLWrapper, space: SQLWrapper): SQL {
  const unlessDeleted = (id: SQLWrapper): SQL =>
    sql`(SELECT id FROM ${workspaces} WHERE id = ${id} AND deleted_at IS NULL)`;
  return sql`coalesce(
    ${unlessDeleted(chosen)},
    ${unlessDeleted(sql`(SELECT workspace FROM ${homes} WHERE space = ${space})`)},
    (SELECT id FROM ${workspaces} WHERE is_default)
  )`;
}

export async function markActive(database: Database, id: string, day: string): Promise<void> {
  await database.update(workspaces).set({ activeOn: day }).where(sql`id = ${id} AND active_on IS NOT ${day}`);
}

/** All of them, the oldest first. This gives the first workspace its row. */
export async function listWorkspaces(database: Database): Promise<WorkspaceRow[]> {
  const [, rows] = await database.batch([
    database.insert(workspaces).select(
      sql`SELECT ${FIRST_WORKSPACE}, ${FIRST_WORKSPACE}, '', 'blank', '', NULL, ${utcDay(Date.now())}, 1, NULL
        WHERE NOT EXISTS (SELECT 1 FROM ${workspaces})`,
    ),
    database.select().from(workspaces).orderBy(workspaces.madeAt),
  ]);
  return rows;
}

/** How many files it has, and how many people and groups have some there. */
export async function countFiles(
  database: Database,
  id: string,
): Promise<{ files: number; audiences: number }> {
  const counts = await database
    .select({
      files: sql<number>`count(*)`,
      audiences: sql<number>`count(DISTINCT nullif(space, ${SHARED_SPACE}))`,
    })
    .from(files)
    .where(eq(files.workspace, id))
    .get();
  return counts ?? { files: 0, audiences: 0 };
}

/** Makes a workspace with these files, or with the shared files of the one with this id. False if its name is taken. */
export async function insertWorkspace(
  database: Database,
  row: typeof workspaces.$inferInsert,
  source: StoredFile[] | string,
): Promise<boolean> {
  const fill =
    typeof source === "string"
      ? [
          database.insert(files).select(
            sql`SELECT space, ${row.id}, path, bytes, written_by, written_at, tainted, version, skill, body, content
              FROM ${files} WHERE space = ${SHARED_SPACE} AND workspace = ${source}`,
          ),
        ]
      : source.map((file) => database.insert(files).values(file));
  try {
    await database.batch([database.insert(workspaces).values(row), ...fill]);
    return true;
  } catch (error) {
    if (String(driverError(error)).includes("UNIQUE constraint failed: workspaces.name")) return false;
    throw error;
  }
}

/** False if it has been deleted meanwhile. */
export async function makeDefault(database: Database, id: string): Promise<boolean> {
  const isLive = and(eq(workspaces.id, id), isNull(workspaces.deletedAt));
  const [, made] = await database.batch([
    database
      .update(workspaces)
      .set({ isDefault: false })
      .where(sql`is_default AND EXISTS (SELECT 1 FROM ${workspaces} WHERE ${isLive})`),
    database.update(workspaces).set({ isDefault: true }).where(isLive).returning({ id: workspaces.id }),
  ]);
  return made.length > 0;
}

/** `null` restores it. False for the default, which is where the chats of a deleted workspace go. */
export async function markDeleted(
  database: Database,
  id: string,
  deletedAt: number | null,
): Promise<boolean> {
  const changed = await database
    .update(workspaces)
    .set({ deletedAt })
    .where(and(eq(workspaces.id, id), eq(workspaces.isDefault, false)))
    .returning({ id: workspaces.id });
  return changed.length > 0;
}
