import { eq, lt, max } from "drizzle-orm";
import { DAY } from "../../../core/time.ts";
import { seen } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

/** Telegram gives up on a delivery after a day. */
const KEPT_FOR = 3 * DAY;

const insertKey = statement((database) =>
  database
    .insert(seen)
    .values({ key: param("key"), at: param("at") })
    .onConflictDoNothing()
    .returning({ at: seen.at })
    .prepare(),
);
const deleteOld = statement((database) =>
  database
    .delete(seen)
    .where(lt(seen.at, param("before")))
    .prepare(),
);

const selectNewest = statement((database) =>
  database
    .select({ at: max(seen.at) })
    .from(seen)
    .prepare(),
);
const selectKey = statement((database) =>
  database
    .select({ at: seen.at })
    .from(seen)
    .where(eq(seen.key, param("key")))
    .prepare(),
);

export function wasSeen(store: Store, key: string): boolean {
  return selectKey(store).get({ key }) !== undefined;
}

/** Inside a commit, when something is stored that retention will have to look at. */
export function tidyLater({ state }: Store): void {
  const at = Date.now() + KEPT_FOR + DAY;
  if (at < (state.tidyAt ?? Infinity)) state.tidyAt = at;
}

/** Records a key. False if it has been seen before, in which case nothing is written. */
export function firstSight(store: Store, key: string): boolean {
  const isFirst = insertKey(store).all({ key, at: Date.now() }).length > 0;
  if (isFirst) tidyLater(store);
  return isFirst;
}

/** Inside a commit. Returns when the keys that stay will all be old. */
export function forgetOldKeys(store: Store): number {
  deleteOld(store).run({ before: Date.now() - KEPT_FOR });
  return (selectNewest(store).get()?.at ?? Infinity) + KEPT_FOR;
}
