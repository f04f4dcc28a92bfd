import type { Database } from "./database.ts";
import { groups } from "./tables/access.ts";

export async function changeGroup(database: Database, group: typeof groups.$inferInsert): Promise<void> {
  await database.insert(groups).values(group).onConflictDoUpdate({ target: groups.id, set: group });
}
