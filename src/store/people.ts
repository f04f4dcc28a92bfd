import { and, desc, eq, inArray, notExists, notInArray, or } from "drizzle-orm";
import type { Person } from "nahida-sdk";
import type { Database } from "./database.ts";
import { codes, links, people, requests } from "./tables/access.ts";

export async function listOwners(database: Database): Promise<string[]> {
  const rows = await database
    .select({ identity: people.identity })
    .from(people)
    .where(eq(people.role, "owner"));
  return rows.map((row) => row.identity);
}

export function listPeople(database: Database, limit: number): Promise<Person[]> {
  const { identity, name, role } = people;
  return database.select({ identity, name, role }).from(people).orderBy(desc(people.addedAt)).limit(limit);
}

/** The identity that stands for this one's person, and those that are linked to it. */
export async function identitiesOf(database: Database, identity: string): Promise<[string, ...string[]]> {
  const linked = database.select({ person: links.person }).from(links).where(eq(links.identity, identity));
  const rows = await database
    .select()
    .from(links)
    .where(or(eq(links.person, identity), inArray(links.person, linked)));
  return [rows[0]?.person ?? identity, ...rows.map((row) => row.identity)];
}

/** The role is the person's: whatever their other identities had goes, and so does a request to be let in. */
export async function setRole(
  database: Database,
  [person, ...others]: [string, ...string[]],
  role: Person["role"] | null,
): Promise<void> {
  const forget = database.delete(people).where(inArray(people.identity, role ? others : [person, ...others]));
  const close = database
    .delete(requests)
    .where(and(eq(requests.kind, "pairing"), eq(requests.subject, person)));
  const give = (given: Person["role"]) =>
    database
      .insert(people)
      .values({ identity: person, name: "", role: given, addedAt: Date.now() })
      .onConflictDoUpdate({ target: people.identity, set: { role: given } });
  await database.batch([forget, close, ...(role ? [give(role)] : [])]);
}

/** False if the identity was linked with no other. */
export async function unlink(database: Database, identity: string): Promise<boolean> {
  const involved = or(eq(links.identity, identity), eq(links.person, identity));
  return (await database.delete(links).where(involved).returning()).length > 0;
}

export async function liftBan(database: Database, identities: string[]): Promise<boolean> {
  const isBanned = and(inArray(people.identity, identities), eq(people.role, "banned"));
  return (await database.delete(people).where(isBanned).returning()).length > 0;
}

/** Takes out all that names these identities. A ban stays, and so does an owner's role, each without its name. */
export async function erasePeople(database: Database, identities: string[]): Promise<void> {
  const isTheirs = inArray(people.identity, identities);
  await database.batch([
    database.delete(people).where(and(isTheirs, notInArray(people.role, ["owner", "banned"]))),
    database.update(people).set({ name: "" }).where(isTheirs),
    database.delete(requests).where(inArray(requests.subject, identities)),
    database.delete(codes).where(inArray(codes.issuer, identities)),
    // A ban and an owner's role reach their other accounts through the links.
    database
      .delete(links)
      .where(
        and(inArray(links.identity, identities), notExists(database.select().from(people).where(isTheirs))),
      ),
  ]);
}
