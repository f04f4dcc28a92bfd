import { and, eq, gt, lte, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { people, requests } from "./tables/access.ts";

export type RequestRow = typeof requests.$inferSelect;

function waiting(): SQL | undefined {
  return and(gt(requests.expiresAt, Date.now()), eq(requests.denied, false));
}

/** The stranger's request: the one they have, or else this one if fewer than `most` are waiting. */
export async function requestPairing(
  database: Database,
  request: Pick<RequestRow, "code" | "subject" | "label" | "language" | "expiresAt">,
  most: number,
): Promise<RequestRow | undefined> {
  const isPairing = eq(requests.kind, "pairing");
  const theirs = and(isPairing, eq(requests.subject, request.subject), gt(requests.expiresAt, Date.now()));
  const { code, subject, label, language, expiresAt } = request;
  const [, found] = await database.batch([
    database.insert(requests).select(
      sql`SELECT ${code}, 'pairing', ${subject}, ${label}, ${language}, 0, NULL, ${expiresAt}
        WHERE NOT EXISTS (SELECT 1 FROM ${requests} WHERE ${theirs})
          AND (SELECT count(*) FROM ${requests} WHERE ${and(isPairing, waiting())}) < ${most}`,
    ),
    database.select().from(requests).where(theirs),
  ]);
  return found[0];
}

export async function markTold(database: Database, code: string): Promise<void> {
  await database.update(requests).set({ toldAt: Date.now() }).where(eq(requests.code, code));
}

export async function requestCall(
  database: Database,
  request: Pick<RequestRow, "code" | "subject" | "label" | "expiresAt">,
): Promise<void> {
  await database.insert(requests).values({ ...request, kind: "call" });
}

export async function listRequests(
  database: Database,
  limit: number,
  subject?: string,
): Promise<RequestRow[]> {
  const about = subject === undefined ? undefined : eq(requests.subject, subject);
  return database
    .select()
    .from(requests)
    .where(and(waiting(), about))
    .orderBy(requests.expiresAt)
    .limit(limit);
}

export async function findRequest(database: Database, code: string): Promise<RequestRow | undefined> {
  return database
    .select()
    .from(requests)
    .where(and(eq(requests.code, code), waiting()))
    .get();
}

/** Lets the stranger in as a guest and closes their request. False if it was decided meanwhile. */
export async function approvePairing(database: Database, code: string): Promise<boolean> {
  const isOpen = and(eq(requests.code, code), waiting());
  const [, closed] = await database.batch([
    database
      .insert(people)
      .select(sql`SELECT subject, label, 'guest', ${Date.now()} FROM ${requests} WHERE ${isOpen}`)
      .onConflictDoNothing(),
    database.delete(requests).where(isOpen).returning({ code: requests.code }),
  ]);
  return closed.length > 0;
}

export async function denyPairing(database: Database, code: string): Promise<boolean> {
  const isOpen = and(eq(requests.code, code), waiting());
  const denied = await database
    .update(requests)
    .set({ denied: true })
    .where(isOpen)
    .returning({ code: requests.code });
  return denied.length > 0;
}

export async function deleteRequest(database: Database, code: string): Promise<void> {
  await database.delete(requests).where(eq(requests.code, code));
}

export async function deleteExpiredRequests(database: Database): Promise<void> {
  await database.delete(requests).where(lte(requests.expiresAt, Date.now()));
}
