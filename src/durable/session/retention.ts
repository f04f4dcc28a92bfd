import { DAY } from "../../core/time.ts";
import { recentBot } from "../current-bot.ts";
import type { Session } from "./session.ts";
import { forgetOldKeys } from "./storage/seen.ts";
import type { Duty } from "./watchdog.ts";

/** Deletes delivery keys and media that are past their time. It reads whole tables, so it works once a day at most. */
export function retention(session: Session): Duty {
  return {
    unhurried: true,
    dueAt: () => session.state.tidyAt,
    async work() {
      const { mediaDays } = (await recentBot(session.env)).settings.retention;
      const { store, blobs } = session;
      const nextMedia =
        mediaDays === 0
          ? Infinity
          : (await blobs.deleteBefore(Date.now() - mediaDays * DAY)) + mediaDays * DAY;
      store.commit(() => {
        const next = Math.min(nextMedia, forgetOldKeys(store));
        store.state.tidyAt = next === Infinity ? undefined : Math.max(next, Date.now() + DAY);
      });
    },
  };
}
