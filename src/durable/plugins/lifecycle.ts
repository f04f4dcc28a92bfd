import type { Lifecycle, Plugin } from "nahida-sdk";
import { deriveToken } from "../../core/keys.ts";
import { HOUR, SECOND, withTimeout } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { configOf, pluginContext } from "../../host/plugin-context.ts";
import { type PluginStatus, statusesOf } from "../../host/plugin-states.ts";
import { digests } from "../../host/registry.ts";
import type { Env } from "../env.ts";
import { surroundingsOf } from "../surroundings.ts";
import { reasonOf } from "./faults.ts";
import { timesOf } from "./schedules.ts";

const HOOK_SECONDS = 10;
/** A plugin that has run this long has its retries back. */
const FORGIVEN_AFTER = HOUR;
const COOLDOWN_GROWTH = 4;
const KEY = "plugins";

/** A plugin with no record is off. */
interface PluginRecord {
  /** Stands for its version and config. */
  edition: string;
  /** Set from its start to its stop. */
  startedAt?: number;
  failures: number;
  /** Set while it is in error. With no `retryAt` it waits for an owner. */
  fault?: { reason: string; retryAt?: number };
}

export type Transition = { plugin: string } & (
  | { to: "enabled" | "disabled" }
  | { to: "failed"; reason: string; failures: number; isFinal: boolean }
);

/** The state machine. Its records are the truth of which plugins have started, and which are in error. */
export class Lifecycles {
  readonly #env: Env;
  readonly #kv: SyncKvStorage;
  readonly #records: Map<string, PluginRecord>;
  #saved: string | undefined;
  #transitions: Transition[] = [];

  constructor(env: Env, kv: SyncKvStorage) {
    this.#env = env;
    this.#kv = kv;
    this.#saved = kv.get<string>(KEY);
    this.#records = new Map(JSON.parse(this.#saved ?? "[]"));
  }

  /** The reasons of those in error, by id. */
  faults(): Record<string, string> {
    return Object.fromEntries(
      [...this.#records].flatMap(([id, { fault }]) => (fault ? [[id, fault.reason]] : [])),
    );
  }

  /** One that waits for a dependency is not retried. */
  retryAt(bot: Bot): number {
    const inError = bot.plugins.filter(({ state }) => state === "error");
    return Math.min(...inError.map(({ plugin }) => this.#records.get(plugin.id)?.fault?.retryAt ?? Infinity));
  }

  fail(bot: Bot, id: string, reason: string): void {
    const record = this.#records.get(id);
    if (!record || record.fault) return;
    this.#transitions.push(this.#markFailed(bot, id, record, reason));
  }

  /** Has one that is in error tried again now, with all its retries. */
  forgive(id: string): void {
    const record = this.#records.get(id);
    if (record?.fault) Object.assign(record, { failures: 0, fault: { ...record.fault, retryAt: 0 } });
  }

  /** Stops and starts plugins until they are as these settings say. Gives what has changed since last time. */
  async settle(bot: Bot): Promise<Transition[]> {
    const isFirst = this.#saved === undefined;
    const editions = new Map<string, string>();
    for (const plugin of bot.pluginSet.all.plugins) editions.set(plugin.id, await editionOf(bot, plugin));

    await this.#stopOutdated(bot, editions);
    const unfailed = statusesOf(bot.pluginSet.loaded, { ...bot.settings, failedPlugins: {} });
    const wanted = unfailed.filter(({ serves }) => serves);
    for (const [id, { edition }] of this.#records) {
      if (edition !== editions.get(id) || !wanted.some(({ plugin }) => plugin.id === id))
        this.#records.delete(id);
    }
    for (const status of wanted) await this.#start(bot, status, editions.get(status.plugin.id) ?? "");
    this.#save();

    const transitions = this.#transitions.splice(0);
    // The plugins that a bot is born with have not been switched on by anyone.
    return isFirst ? transitions.filter(({ to }) => to === "failed") : transitions;
  }

  #statuses(bot: Bot): PluginStatus[] {
    return statusesOf(bot.pluginSet.loaded, { ...bot.settings, failedPlugins: this.faults() });
  }

  /** A plugin is stopped before those that it depends on, and so also when one of them is started anew. */
  async #stopOutdated(bot: Bot, editions: Map<string, string>): Promise<void> {
    const stopping = new Map<string, PluginStatus>();
    for (const status of this.#statuses(bot)) {
      const { id, dependencies = {} } = status.plugin;
      const record = this.#records.get(id);
      if (record?.startedAt === undefined || !status.registrations) continue;
      const isOutdated = status.state !== "enabled" || record.edition !== editions.get(id);
      if (isOutdated || Object.keys(dependencies).some((name) => stopping.has(name)))
        stopping.set(id, status);
    }
    for (const [id, status] of [...stopping].reverse()) {
      const record = this.#records.get(id);
      if (record) record.startedAt = undefined;
      if (!record?.fault) this.#transitions.push({ plugin: id, to: "disabled" });
      await this.#call(bot, status, "stop").catch((error: unknown) =>
        bot.log.warn("plugin.unstopped", { plugin: id, error }),
      );
    }
  }

  async #start(bot: Bot, status: PluginStatus, edition: string): Promise<void> {
    const { plugin, registrations } = status;
    const { id } = plugin;
    const record = this.#records.get(id) ?? { edition, failures: 0 };
    this.#records.set(id, record);
    if (record.startedAt !== undefined) return;
    if (record.fault && (record.fault.retryAt ?? Infinity) > Date.now()) return;
    const serves = (name: string): boolean =>
      this.#statuses(bot).some((one) => one.plugin.id === name && one.serves);
    if (!Object.keys(plugin.dependencies ?? {}).every(serves)) {
      // It is not at fault while it waits, and starts as soon as they serve.
      record.fault = undefined;
      return;
    }

    // It counts as failed until it has started, in case it takes the object down with it.
    const { failures } = record;
    const failure = this.#markFailed(bot, id, record, "Its start was interrupted.");
    let step = "Its start failed";
    try {
      for (const item of registrations?.schedules ?? []) {
        step = `Its schedule ${item.name} is wrong`;
        timesOf(bot, { plugin, item });
      }
      step = "Its start failed";
      await this.#call(bot, status, "start");
      Object.assign(record, { failures, fault: undefined, startedAt: Date.now() });
      this.#transitions.push({ plugin: id, to: "enabled" });
    } catch (error) {
      const reason = reasonOf(bot, step, error);
      record.fault = { ...record.fault, reason };
      this.#transitions.push({ ...failure, reason });
    }
  }

  #markFailed(bot: Bot, id: string, record: PluginRecord, reason: string): Transition & { to: "failed" } {
    const { retries, cooldownSeconds } = bot.settings.supervision;
    const now = Date.now();
    const earlier = now - (record.startedAt ?? now) > FORGIVEN_AFTER ? 0 : record.failures;
    const isFinal = earlier >= retries;
    const retryAt = isFinal ? undefined : now + cooldownSeconds * SECOND * COOLDOWN_GROWTH ** earlier;
    Object.assign(record, { failures: earlier + 1, fault: { reason, retryAt } });
    return { plugin: id, to: "failed", reason, failures: earlier + 1, isFinal };
  }

  async #call(bot: Bot, { plugin, registrations }: PluginStatus, hook: keyof Lifecycle): Promise<void> {
    const own = registrations?.lifecycles.filter((lifecycle) => lifecycle[hook]) ?? [];
    if (own.length === 0) return;
    this.#save();
    await withTimeout(HOOK_SECONDS, undefined, async (signal) => {
      const context = pluginContext(plugin, surroundingsOf(this.#env, bot), signal);
      for (const lifecycle of hook === "stop" ? own.toReversed() : own) await lifecycle[hook]?.(context);
    });
  }

  #save(): void {
    const json = JSON.stringify([...this.#records]);
    if (json !== this.#saved) this.#kv.put(KEY, json);
    this.#saved = json;
  }
}

/** Keyed, since the config may hold secrets. */
function editionOf(bot: Bot, plugin: Plugin): Promise<string> {
  return deriveToken(
    bot.secretKey,
    `edition:${JSON.stringify([digests.get(plugin) ?? plugin.version, configOf(bot, plugin)])}`,
  );
}
