import { and, desc, gt, lt, max } from "drizzle-orm";
import type { ChatItem } from "../../../api/routes/chat.ts";
import { feed } from "../schema.ts";
import { param, statement } from "../storage/statements.ts";
import type { Store } from "../storage/store.ts";

type Unplaced<Item> = Item extends unknown ? Omit<Item, "id" | "at"> : never;
export type NewItem = Unplaced<ChatItem>;

const insertItem = statement((database) =>
  database
    .insert(feed)
    .values({ id: param("id"), at: param("at"), item: param("item") })
    .prepare(),
);
const selectLastId = statement((database) =>
  database
    .select({ id: max(feed.id) })
    .from(feed)
    .prepare(),
);
const selectNewest = statement((database) =>
  database
    .select()
    .from(feed)
    .where(and(gt(feed.id, param("after")), lt(feed.id, param("before"))))
    .orderBy(desc(feed.id))
    .limit(param("limit"))
    .prepare(),
);

/** No id is used twice, even after an erasure. */
export function lastItemId(store: Store): number {
  return (store.has(feed) ? selectLastId(store).get()?.id : undefined) ?? store.state.feedErasedTo ?? 0;
}

/** Inside a commit. */
export function addItem(store: Store, item: NewItem): void {
  store.need(feed);
  insertItem(store).run({ id: lastItemId(store) + 1, at: Date.now(), item });
}

/** Inside a commit. */
export function eraseItems(store: Store): void {
  store.state.feedErasedTo = lastItemId(store);
  store.empty(feed);
}

export interface ItemRange {
  after?: number;
  before?: number;
  limit: number;
}

/** Newest first. */
export function newestItems(
  store: Store,
  { after = 0, before = Number.MAX_SAFE_INTEGER, limit }: ItemRange,
): ChatItem[] {
  const rows = store.has(feed) ? selectNewest(store).all({ after, before, limit }) : [];
  return rows.map(({ id, at, item }) => ({ id, at, ...item }));
}
