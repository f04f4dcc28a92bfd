import { and, eq, gt, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { claims, people } from "./schema.ts";

export async function listOwners(database: Database): Promise<string[]> {
  const rows = await database
    .select({ identity: people.identity })
    .from(people)
    .where(eq(people.role, "owner"));
  return rows.map((row) => row.identity);
}

/** Opens a claim, and closes any earlier one. */
export async function openClaim(database: Database, hash: string, expiresAt: number): Promise<void> {
  await database.batch([database.delete(claims), database.insert(claims).values({ hash, expiresAt })]);
}

/** Uses up the claim and makes this person an owner, in one transaction. False if no such claim is open. */
export async function redeemClaim(
  database: Database,
  hash: string,
  person: { identity: string; name: string },
): Promise<boolean> {
  const now = Date.now();
  const isOpen = and(eq(claims.hash, hash), gt(claims.expiresAt, now));
  const [, used] = await database.batch([
    database
      .insert(people)
      .select(sql`SELECT ${person.identity}, ${person.name}, 'owner', ${now} FROM ${claims} WHERE ${isOpen}`)
      .onConflictDoUpdate({ target: people.identity, set: { role: "owner" } }),
    database.delete(claims).where(isOpen).returning(),
  ]);
  return used.length > 0;
}
