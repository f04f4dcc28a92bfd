import { eq, isNotNull, lte, or } from "drizzle-orm";
import type { Database } from "./database.ts";
import { erasures } from "./tables/work.ts";

export type Erasure = typeof erasures.$inferSelect;

/** Going through every group is dear, so asking again on the same day only has it done once more at the end. */
export async function openErasure(
  database: Database,
  identities: [string, ...string[]],
  endsAt: number,
): Promise<void> {
  await database
    .insert(erasures)
    .values({ person: identities[0], identities, cursor: "", isRepeated: false, endsAt })
    .onConflictDoUpdate({ target: erasures.person, set: { isRepeated: true, endsAt } });
}

/** One that has groups left, or whose day is over. */
export function nextErasure(database: Database): Promise<Erasure | undefined> {
  return database
    .select()
    .from(erasures)
    .where(or(isNotNull(erasures.cursor), lte(erasures.endsAt, Date.now())))
    .limit(1)
    .get();
}

export async function advanceErasure(
  database: Database,
  person: string,
  change: Partial<Erasure>,
): Promise<void> {
  await database.update(erasures).set(change).where(eq(erasures.person, person));
}

export async function closeErasure(database: Database, person: string): Promise<void> {
  await database.delete(erasures).where(eq(erasures.person, person));
}
