import { eq, lt } from "drizzle-orm";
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

/** Records a key. False if it has been seen before, in which case nothing is written. */
export function firstSight(store: Store, key: string): boolean {
  return insertKey(store).all({ key, at: Date.now() }).length > 0;
}

/** It reads the whole table, so it does its work once a day at most. */
export function forgetOldKeys(store: Store): void {
  const now = Date.now();
  if (now - store.state.prunedAt < DAY) return;
  store.commit(() => {
    deleteOld(store).run({ before: now - KEPT_FOR });
    store.state.prunedAt = now;
  });
}
