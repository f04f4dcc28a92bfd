import { eq, inArray } from "drizzle-orm";
import type { Database } from "./database.ts";
import { toolLists } from "./tables/tool-lists.ts";

export type ToolListRow = typeof toolLists.$inferSelect;
export type StoredList = NonNullable<ToolListRow["list"]>;

export function readToolLists(database: Database): Promise<ToolListRow[]> {
  return database.select().from(toolLists);
}

export async function replaceToolList(database: Database, row: Omit<ToolListRow, "revision">): Promise<void> {
  await database.batch([
    database.delete(toolLists).where(eq(toolLists.key, row.key)),
    database.insert(toolLists).values(row),
  ]);
}

export async function deleteToolLists(database: Database, keys: string[]): Promise<void> {
  await database.delete(toolLists).where(inArray(toolLists.key, keys));
}
