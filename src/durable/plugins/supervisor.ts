import { waitUntil } from "cloudflare:workers";
import { escapeMarkdown, inlineCode, type PluginInfo } from "nahida-sdk";
import { suggestion } from "../../core/nearest.ts";
import { type Ration, takeRation } from "../../core/rations.ts";
import type { Tree } from "../../core/settings/shape.ts";
import { MINUTE } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { emit } from "../../host/events.ts";
import { infoOf } from "../../host/plugin-states.ts";
import { driverError, openDatabase } from "../../store/database.ts";
import { type Actor, audit } from "../audit.ts";
import { freshBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { notice, ownersOf, tellOwners } from "../session/sending/owners.ts";
import { draftOf, SettingsConflict, saveDraft } from "../settings-changes.ts";
import { surroundingsOf } from "../surroundings.ts";
import { Lifecycles, type Transition } from "./lifecycle.ts";
import { Schedules } from "./schedules.ts";

const MAX_CONFLICTS = 3;

/** An error would lose its class on the way. */
export type Switched = { plugin: PluginInfo } | { unknown: string };

/**
 * Starts, stops and retries plugins and runs their schedules, once for the whole bot. Other isolates learn of
 * a plugin in error through the settings, which they read anyway.
 */
export class Supervisor {
  readonly #env: Env;
  readonly #storage: DurableObjectStorage;
  readonly #lifecycles: Lifecycles;
  readonly #schedules: Schedules;
  readonly #requests = new Map<string, Ration>();
  #line: Promise<unknown> = Promise.resolve();
  /** A line of its own, so that a listener which hangs holds up no change. */
  #announced = Promise.resolve();
  #isInAlarm = false;

  constructor(env: Env, storage: DurableObjectStorage) {
    this.#env = env;
    this.#storage = storage;
    this.#lifecycles = new Lifecycles(env, storage.kv);
    this.#schedules = new Schedules(env, storage.kv);
  }

  /** Brings the plugins into line with the settings. */
  settle(): Promise<Bot> {
    return this.#inLine(() => this.#settle());
  }

  async fail(id: string, reason: string): Promise<void> {
    await this.#inLine(async () => {
      this.#lifecycles.fail(await this.#settle(), id, reason);
      await this.#settle();
    });
  }

  switch(id: string, isOn: boolean, by: Actor): Promise<Switched> {
    return this.#inLine(async () => {
      const ids = (await freshBot(this.#env)).plugins.map(({ plugin }) => String(plugin.id));
      const unknown = { unknown: suggestion(id, ids) };
      if (!ids.includes(id)) return unknown;
      await this.#save(({ settings: { disabledPlugins } }) => {
        if (disabledPlugins.includes(id) !== isOn) return undefined;
        return {
          disabledPlugins: isOn ? disabledPlugins.filter((one) => one !== id) : [...disabledPlugins, id],
        };
      });
      if (isOn) this.#lifecycles.forgive(id);
      await audit(this.#env, { ...by, event: isOn ? "plugin.enabled" : "plugin.disabled", subject: id });
      const status = (await this.#settle()).plugins.find(({ plugin }) => plugin.id === id);
      return status ? { plugin: infoOf(status) } : unknown;
    });
  }

  /** Counts a request to a webhook. Gives 0, or how many milliseconds its sender has to wait. */
  admit(path: string, perMinute: number): number {
    if (takeRation(this.#requests, path, perMinute, MINUTE) >= 0) return 0;
    return Math.max(1, (this.#requests.get(path)?.until ?? 0) - Date.now());
  }

  async alarm(): Promise<void> {
    this.#isInAlarm = true;
    try {
      const bot = await this.settle();
      await this.#schedules.runDue(bot, this.#lifecycles.retryAt(bot), (id, reason) => this.fail(id, reason));
    } finally {
      this.#isInAlarm = false;
    }
    await this.#inLine(async () => this.#arm(await freshBot(this.#env)));
  }

  #inLine<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#line.then(work);
    this.#line = done.catch(() => undefined);
    return done;
  }

  async #settle(): Promise<Bot> {
    const transitions = await this.#lifecycles.settle(await freshBot(this.#env));
    const failedPlugins = this.#lifecycles.faults();
    const sorted = (faults: object): string => JSON.stringify(Object.entries(faults).sort());
    const bot = await this.#save(({ saved }) =>
      sorted(saved.layer.failedPlugins ?? {}) === sorted(failedPlugins) ? undefined : { failedPlugins },
    );
    this.#schedules.plan(bot);
    if (!this.#isInAlarm) await this.#arm(bot);
    for (const transition of transitions) {
      this.#announced = this.#announced
        .then(() => this.#announce(bot, transition))
        .catch((error: unknown) => bot.log.error("plugin.unannounced", { error: driverError(error) }));
    }
    waitUntil(this.#announced);
    return bot;
  }

  /** Replaces keys of the saved settings, unless `changes` has none. */
  async #save(changes: (bot: Bot) => Tree | undefined, conflicts = 0): Promise<Bot> {
    const bot = await freshBot(this.#env);
    const changed = changes(bot);
    if (!changed) return bot;
    const saved = { version: bot.saved.version + 1, layer: { ...bot.saved.layer, ...changed } };
    try {
      return await saveDraft(this.#env, await draftOf(this.#env, saved));
    } catch (error) {
      if (!(error instanceof SettingsConflict) || conflicts >= MAX_CONFLICTS) throw error;
      return this.#save(changes, conflicts + 1);
    }
  }

  /** Setting an alarm is billed as a row. */
  async #arm(bot: Bot): Promise<void> {
    const at = Math.min(this.#lifecycles.retryAt(bot), this.#schedules.dueAt(bot));
    if (at < ((await this.#storage.getAlarm()) ?? Infinity))
      await this.#storage.setAlarm(Math.max(at, Date.now()));
  }

  async #announce(bot: Bot, transition: Transition): Promise<void> {
    const env = this.#env;
    const around = surroundingsOf(env, bot);
    const { plugin } = transition;
    if (transition.to !== "failed") {
      bot.log.info(`plugin.${transition.to}`, { plugin });
      return emit(around, `plugin.${transition.to}`, { plugin });
    }
    const { reason, failures, isFinal } = transition;
    bot.log.error("plugin.failed", { plugin, reason, failures });
    await audit(env, { event: "plugin.failed", subject: plugin, detail: { reason, failures } });
    if (failures === 1 || isFinal) await this.#tellOwners(bot, transition);
    await emit(around, "plugin.failed", { plugin, reason });
  }

  async #tellOwners(bot: Bot, { plugin, reason, isFinal }: Transition & { to: "failed" }): Promise<void> {
    const env = this.#env;
    const told = notice(crypto.randomUUID(), (text) => {
      const next = isFinal ? text.pluginStaysOff(inlineCode(`plugins enable ${plugin}`)) : text.pluginRetried;
      return `${text.pluginFailed(inlineCode(plugin))} ${next}\n\n${text.cause(escapeMarkdown(reason))}`;
    });
    await tellOwners(env, bot, await ownersOf(openDatabase(env.DB), bot), told);
  }
}
