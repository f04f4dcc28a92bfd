import { and, desc, eq, gt, inArray, lt, type SQL, sql } from "drizzle-orm";
import type { SessionListing } from "nahida-sdk";
import { type Database, prepared } from "./database.ts";
import { listOf, rowsFor } from "./lists.ts";
import { sessions, tasks } from "./tables/work.ts";

export type Listing = typeof sessions.$inferSelect;

export const putListings = prepared((database) =>
  database
    .insert(sessions)
    .select(rowsFor(sessions))
    .onConflictDoUpdate({
      target: sessions.id,
      set: {
        name: sql`excluded.name`,
        activeAt: sql`excluded.active_at`,
        dueAt: sql`excluded.due_at`,
        undelivered: sql`excluded.undelivered`,
        hasJobs: sql`excluded.has_jobs`,
      },
    })
    .toSQL(),
);

/** A chat's own session, and those of its topics. */
function ofChats(chats: string[]): SQL {
  // ";" is the character after ":".
  const topics = sql`(SELECT topic.id FROM ${listOf(chats)} AS chat CROSS JOIN ${sessions} AS topic
    ON topic.id > chat.value || ':' AND topic.id < chat.value || ';')`;
  return sql`${inArray(sessions.id, listOf(chats))} OR ${inArray(sessions.id, topics)}`;
}

/** The sessions of these chats, or of all, that were active last. */
export function listSessions(
  database: Database,
  chats: string[] | "all",
  limit: number,
): Promise<SessionListing[]> {
  const { id, kind, name, activeAt } = sessions;
  return database
    .select({ id, kind, name, activeAt })
    .from(sessions)
    .where(chats === "all" ? undefined : ofChats(chats))
    .orderBy(desc(activeAt))
    .limit(limit);
}

export async function groupsAfter(database: Database, cursor: string, limit: number): Promise<string[]> {
  const rows = await database
    .select({ id: sessions.id })
    .from(sessions)
    .where(and(gt(sessions.id, cursor), eq(sessions.kind, "group")))
    .orderBy(sessions.id)
    .limit(limit);
  return rows.map((row) => row.id);
}

/** In the order of their ids, with the child sessions, which only the task ledger lists. */
export async function everySessionAfter(
  database: Database,
  cursor: string,
  limit: number,
): Promise<string[]> {
  const rows = await database.all<{ id: string }>(sql`
    SELECT id FROM ${sessions} WHERE id > ${cursor}
    UNION SELECT id FROM ${tasks} WHERE id > ${cursor} AND kind != 'reminder'
    ORDER BY id LIMIT ${limit}`);
  return rows.map((row) => row.id);
}

/** Takes sessions that were due before a time, and puts them off until `retryAt` in case they do not answer. */
export async function takeOverdue(
  database: Database,
  before: number,
  retryAt: number,
  limit: number,
): Promise<string[]> {
  const overdue = database
    .select({ id: sessions.id })
    .from(sessions)
    .where(lt(sessions.dueAt, before))
    .orderBy(sessions.dueAt)
    .limit(limit);
  const rows = await database
    .update(sessions)
    .set({ dueAt: retryAt })
    .where(inArray(sessions.id, overdue))
    .returning({ id: sessions.id });
  return rows.map((row) => row.id);
}

export async function unlist(database: Database, ids: string[]): Promise<void> {
  await database.delete(sessions).where(inArray(sessions.id, listOf(ids)));
}
