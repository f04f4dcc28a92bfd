import type { Caller } from "nahida-sdk";
import { MINUTE, SECOND } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { RunState } from "../storage/state.ts";

/** Another bot answers an answer within this long, every time. People seldom keep that up. */
const QUICK = 30 * SECOND;
const PAUSE = 5 * MINUTE;

/** How long a guest's run has to wait. One who writes too fast is then answered for all of it at once. */
export function guestWait({ state }: Session, { bot, caller }: Admitted): number {
  if (caller.role !== "guest") return 0;
  const now = Date.now();
  const interval = MINUTE / bot.settings.spending.guestRunsPerMinute;
  const restedAt = Math.max(now, state.guestPace[caller.identity] ?? 0) + interval;
  const others = Object.entries(state.guestPace).filter(([, at]) => at > now);
  state.guestPace = { ...Object.fromEntries(others), [caller.identity]: restedAt };
  return restedAt - MINUTE - now;
}

/** Inside the commit of an answer. QQ does not mark bots, so they are told by how they behave. */
export function countExchange({ state }: Session, { bot, caller }: Admitted, run: RunState): void {
  if (caller.role !== "guest") return;
  const now = Date.now();
  const last = state.streaks[caller.identity];
  const count = last && run.startedAt - last.at < QUICK ? last.count + 1 : 1;
  const others = Object.entries(state.streaks).filter(
    ([, streak]) => now - streak.at < (streak.count >= bot.settings.groups.loopTurns ? PAUSE : QUICK),
  );
  state.streaks = { ...Object.fromEntries(others), [caller.identity]: { count, at: now } };
}

/** When the pause began, for a sender who is taken for a bot. */
export function pausedSince({ state }: Session, { settings }: Bot, caller: Caller): number | undefined {
  const streak = caller.role === "guest" ? state.streaks[caller.identity] : undefined;
  return streak && streak.count >= settings.groups.loopTurns && Date.now() - streak.at < PAUSE
    ? streak.at
    : undefined;
}

const COMMANDS = { burst: 20, intervalMs: 3 * SECOND };

/** How fast people other than owners may give commands. It is kept in memory, so that a flood writes no rows. */
export class CommandRate {
  readonly #restedAt = new Map<string, number>();

  take(identity: string): boolean {
    const now = Date.now();
    for (const [other, at] of this.#restedAt) if (at <= now) this.#restedAt.delete(other);
    const restedAt = (this.#restedAt.get(identity) ?? now) + COMMANDS.intervalMs;
    if (restedAt - now > COMMANDS.burst * COMMANDS.intervalMs) return false;
    this.#restedAt.set(identity, restedAt);
    return true;
  }
}
