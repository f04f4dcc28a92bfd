import { InputError } from "nahida-sdk";
import type { Page, Paging } from "../../api/shapes.ts";

/** A page of rows that were read with `limit + 1`, so that the one too many tells of a next page. */
export function pageOf<Item>(
  rows: Item[],
  limit: number,
  cursorOf: (last: Item) => string | number,
): Page<Item> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next: rows.length > limit && last !== undefined ? String(cursorOf(last)) : null };
}

export function numberIn(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (!/^\d{1,15}$/.test(cursor)) throw new InputError("The cursor is not one that this list gave.");
  return Number(cursor);
}

/** A page of a list that is short enough to be read whole. */
export function slice<Item>(all: Item[], { cursor, limit }: Paging): Page<Item> {
  const start = numberIn(cursor) ?? 0;
  return pageOf(all.slice(start), limit, () => start + limit);
}
