import { eq, inArray, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { toolLists } from "./tables/tool-lists.ts";

export type ToolListRow = typeof toolLists.$inferSelect;
export type StoredList = NonNullable<ToolListRow["list"]>;

export type SentList = Pick<ToolListRow, "revision" | "key" | "retryAt" | "list">;

/**
 * A column with every list, or null when the caller has this revision already. The JSON is joined as text,
 * since SQLite refuses to parse a schema that is nested deeply enough.
 */
export const changedToolLists = sql`(
  SELECT CASE WHEN coalesce(max(revision), 0) != ${sql.placeholder("knownRevision")} THEN (
    SELECT '[' || coalesce(group_concat(
      '{"revision":' || revision || ',"key":' || json_quote(key) || ',"retryAt":' || retry_at
        || ',"list":' || coalesce(list, 'null') || '}'
    ), '') || ']' FROM ${toolLists}
  ) END FROM ${toolLists}
)`.mapWith((text: string): SentList[] | null => JSON.parse(text));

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
