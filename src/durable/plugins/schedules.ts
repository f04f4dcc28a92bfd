import { InputError, type Schedule } from "nahida-sdk";
import { nextDue, paceOf, parseSchedule, type Schedule as Times } from "../../core/schedule.ts";
import { valueAt } from "../../core/settings/chat-limits.ts";
import { SECOND, withTimeout } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { configOf, pluginContext } from "../../host/plugin-context.ts";
import type { Owned } from "../../host/registry.ts";
import { driverError } from "../../store/database.ts";
import type { Env } from "../env.ts";
import { surroundingsOf } from "../surroundings.ts";
import { isFault, reasonOf } from "./faults.ts";

/** That one alarm starts. They share the 50 fetches of an invocation on the Free plan. */
const AT_ONCE = 4;
/** How long runs are waited for before others that are due get their turn, and at most. */
const WAIT = { least: SECOND, most: 120 * SECOND };
const PREFIX = "schedule:";

interface Plan {
  /** What the times were worked out from. */
  source: string;
  times: Times;
  dueAt: number;
  /** In a row. It is stored, since the object sleeps between runs. */
  faults: number;
}

function keyOf({ plugin, item }: Owned<Schedule>): string {
  return `${PREFIX}${plugin.id}:${item.name}`;
}

function whenOf(bot: Bot, { plugin, item: { when } }: Owned<Schedule>): string | undefined {
  const given = typeof when === "string" ? when : valueAt(configOf(bot, plugin), when.config.split("."));
  return given === undefined ? undefined : String(given);
}

/** `undefined` while its config key is unset. Throws an `InputError` that says what is wrong with its `when`. */
export function timesOf(bot: Bot, owned: Owned<Schedule>): Times | undefined {
  const when = whenOf(bot, owned);
  if (when === undefined) return undefined;
  const { timeZone, jobs } = bot.settings;
  const times = parseSchedule(when, timeZone, Date.now());
  if ("at" in times) throw new InputError(`"${when}" does not repeat. Write "every 2h" or "0 9 * * *".`);
  if (paceOf(times, Date.now()).gapMs < jobs.minIntervalSeconds * SECOND)
    throw new InputError(`"${when}" comes more often than jobs.minIntervalSeconds allows.`);
  return times;
}

/** A plugin's start checks its times, but `jobs.minIntervalSeconds` may have been raised since. */
function validTimesOf(bot: Bot, owned: Owned<Schedule>): Times | undefined {
  try {
    return timesOf(bot, owned);
  } catch (error) {
    bot.log.error("schedule.unplanned", { plugin: owned.plugin.id, name: owned.item.name, error });
    return undefined;
  }
}

/** When each plugin's schedules are next due. */
export class Schedules {
  readonly #env: Env;
  readonly #kv: SyncKvStorage;
  readonly #running = new Map<string, Promise<void>>();

  constructor(env: Env, kv: SyncKvStorage) {
    this.#env = env;
    this.#kv = kv;
  }

  /** Those of a plugin in error keep their times, so that what they miss is made up in one run. */
  plan(bot: Bot): void {
    const stale = new Map(this.#kv.list<Plan>({ prefix: PREFIX }));
    for (const owned of bot.pluginSet.all.schedules) {
      const state = bot.plugins.find(({ plugin }) => plugin === owned.plugin)?.state;
      const key = keyOf(owned);
      const source = `${bot.settings.timeZone} ${whenOf(bot, owned)}`;
      if (state !== "disabled" && stale.get(key)?.source === source) {
        stale.delete(key);
        continue;
      }
      const times = state === "enabled" ? validTimesOf(bot, owned) : undefined;
      const dueAt = times && nextDue(times, Date.now());
      if (!times || dueAt === undefined) continue;
      this.#kv.put<Plan>(key, { source, times, dueAt, faults: 0 });
      stale.delete(key);
    }
    for (const key of stale.keys()) this.#kv.delete(key);
  }

  /** Those that are not running, the earliest first. */
  #planned(bot: Bot): { owned: Owned<Schedule>; plan: Plan }[] {
    return bot.registry.schedules
      .flatMap((owned) => {
        const plan = this.#kv.get<Plan>(keyOf(owned));
        return plan && !this.#running.has(keyOf(owned)) ? [{ owned, plan }] : [];
      })
      .sort((a, b) => a.plan.dueAt - b.plan.dueAt);
  }

  /** When the next alarm is needed. A run that is under way needs one to keep the object awake. */
  dueAt(bot: Bot): number {
    return this.#running.size > 0 ? Date.now() : this.#nextAt(bot);
  }

  #nextAt(bot: Bot): number {
    return this.#planned(bot)[0]?.plan.dueAt ?? Infinity;
  }

  /**
   * Starts some of those that are due. It resolves when all runs have ended, or sooner when another is due or it
   * is `until`, and the next alarm then waits for the rest. `fail` hears of one that has failed too often in a row.
   */
  async runDue(
    bot: Bot,
    until: number,
    fail: (plugin: string, reason: string) => Promise<void>,
  ): Promise<void> {
    const startedAt = Date.now();
    const due = this.#planned(bot).filter(({ plan }) => plan.dueAt <= startedAt);
    for (const { owned, plan } of due.slice(0, AT_ONCE)) {
      const run = this.#run(bot, owned, plan)
        .then((reason) => (reason ? fail(owned.plugin.id, reason) : undefined))
        .catch((error: unknown) => bot.log.error("supervisor.failed", { error: driverError(error) }))
        .finally(() => this.#running.delete(keyOf(owned)));
      this.#running.set(keyOf(owned), run);
    }
    while (this.#running.size > 0) {
      const next = Math.min(this.#nextAt(bot), until, startedAt + WAIT.most);
      const left = Math.max(next, startedAt + WAIT.least) - Date.now();
      if (left <= 0) return;
      await withTimeout(left / SECOND, undefined, () => Promise.race(this.#running.values())).catch(
        () => undefined,
      );
    }
  }

  async #run(bot: Bot, owned: Owned<Schedule>, plan: Plan): Promise<string | undefined> {
    const { plugin, item } = owned;
    const key = keyOf(owned);
    // Moved on first, so that a reset does not repeat the run.
    this.#kv.put<Plan>(key, { ...plan, dueAt: nextDue(plan.times, Date.now()) ?? Infinity });
    let fault: unknown;
    try {
      await withTimeout(item.timeoutSeconds ?? 30, undefined, (signal) =>
        item.run({ at: plan.dueAt }, pluginContext(plugin, surroundingsOf(this.#env, bot), signal)),
      );
    } catch (error) {
      bot.log.warn("schedule.failed", { plugin: plugin.id, name: item.name, error });
      if (isFault(error) && !plugin.builtIn) fault = error;
    }
    const faults = fault === undefined ? 0 : plan.faults + 1;
    const isTooMany = faults >= bot.settings.supervision.maxFaults;
    const current = this.#kv.get<Plan>(key);
    if (current && (faults > 0 || current.faults > 0))
      this.#kv.put<Plan>(key, { ...current, faults: isTooMany ? 0 : faults });
    return isTooMany ? reasonOf(bot, `${item.name} failed ${faults} times in a row`, fault) : undefined;
  }
}
