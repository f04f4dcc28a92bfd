import { and, eq, isNotNull, lte, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { erasures } from "./tables/work.ts";

export type Erasure = typeof erasures.$inferSelect;

/** Going through every group is dear, so asking more often in a day only has it done once more at the end. */
export const ERASURES_AT_ONCE = 3;

/** Asking again keeps the accounts that were asked for before, whose links have gone. */
export async function openErasure(
  database: Database,
  identities: [string, ...string[]],
  endsAt: number,
): Promise<void> {
  await database
    .insert(erasures)
    .values({ person: identities[0], identities, cursor: "", asked: 1, endsAt })
    .onConflictDoUpdate({
      target: erasures.person,
      set: {
        identities: sql`(SELECT json_group_array(value) FROM (
        SELECT value FROM json_each(identities) UNION SELECT value FROM json_each(excluded.identities)
      ))`,
        cursor: sql`iif(asked < ${ERASURES_AT_ONCE}, '', cursor)`,
        asked: sql`asked + 1`,
        endsAt,
      },
    });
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

function isUnchanged({ person, asked }: Erasure): SQL | undefined {
  return and(eq(erasures.person, person), eq(erasures.asked, asked));
}

/** Changes nothing if they have asked again since the row was read. */
export async function advanceErasure(
  database: Database,
  erasure: Erasure,
  change: Partial<Erasure>,
): Promise<void> {
  await database.update(erasures).set(change).where(isUnchanged(erasure));
}

export async function closeErasure(database: Database, erasure: Erasure): Promise<void> {
  await database.delete(erasures).where(isUnchanged(erasure));
}
