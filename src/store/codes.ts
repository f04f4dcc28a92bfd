import { and, eq, gt, inArray, ne, type SQL, sql } from "drizzle-orm";
import { hasRole, ROLES, type Role } from "nahida-sdk";
import type { Database } from "./database.ts";
import { codes, links, people } from "./tables/access.ts";

/** Opens a code, which closes the issuer's earlier one. */
export async function openCode(database: Database, code: typeof codes.$inferInsert): Promise<void> {
  await database.insert(codes).values(code).onConflictDoUpdate({ target: codes.issuer, set: code });
}

function isOpen(hash: string): SQL | undefined {
  return and(eq(codes.hash, hash), gt(codes.expiresAt, Date.now()));
}

/** Uses up the code and makes this person an owner, in one transaction. False if no such code is open. */
export async function redeemClaim(
  database: Database,
  hash: string,
  person: { identity: string; name: string },
): Promise<boolean> {
  const open = isOpen(hash);
  const [, used] = await database.batch([
    database
      .insert(people)
      .select(
        sql`SELECT ${person.identity}, ${person.name}, 'owner', ${Date.now()} FROM ${codes} WHERE ${open}`,
      )
      .onConflictDoUpdate({ target: people.identity, set: { role: "owner" } }),
    database.delete(codes).where(open).returning(),
  ]);
  return used.length > 0;
}

/**
 * Uses up the code and joins this person's identities to its issuer. The issuer must have at least their
 * role, or a guest could talk an owner into keeping notes where the guest reads them.
 */
export async function redeemLink(
  database: Database,
  hash: string,
  person: string,
  role: Role,
): Promise<boolean> {
  const highEnough = ROLES.filter((issuers) => hasRole(issuers, role));
  const open = and(isOpen(hash), ne(codes.issuer, person), inArray(codes.role, highEnough));
  // An issuer who has been linked since would make a chain.
  const isUnlinked = sql`issuer NOT IN (SELECT identity FROM ${links})`;
  const [linked] = await database.batch([
    database
      .insert(links)
      .select(
        sql`SELECT joining, issuer FROM ${codes},
          (SELECT ${person} AS joining UNION SELECT identity FROM ${links} WHERE person = ${person})
          WHERE ${open} AND ${isUnlinked}`,
      )
      .onConflictDoUpdate({ target: links.identity, set: { person: sql`excluded.person` } })
      .returning(),
    database.delete(codes).where(open),
  ]);
  return linked.length > 0;
}
