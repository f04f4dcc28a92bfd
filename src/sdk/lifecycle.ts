import type { PluginContext } from "./context.ts";

/** `waiting`: a plugin that it depends on is not enabled. */
export const PLUGIN_STATES = ["enabled", "disabled", "waiting", "error"] as const;
export type PluginState = (typeof PLUGIN_STATES)[number];

export interface PluginInfo {
  id: string;
  name: string;
  version: string;
  description?: string;
  builtIn: boolean;
  state: PluginState;
  /** Why it is waiting, or in error. */
  reason?: string;
  dependencies: string[];
  /** As `listPermissions` gives them. */
  permissions: string[];
  /** Such as `tool weather_now`. They are in force while it is enabled. */
  registered: string[];
}

/** For owners in private. A change that cannot be made is an `InputError`. */
export interface PluginService {
  list(): Promise<PluginInfo[]>;
  /** Also gives a plugin in error a fresh start. */
  enable(id: string): Promise<PluginInfo>;
  disable(id: string): Promise<PluginInfo>;
}

/** Each runs once for the whole bot, and has 10 s. A change of config or version is a stop and a start. */
export interface Lifecycle<Config = unknown> {
  /** After those of its dependencies. If it throws or hangs, the plugin is in error until a retry succeeds. */
  start?(context: PluginContext<Config>): void | Promise<void>;
  /** Before those of its dependencies. It gets the config that is in force by then. */
  stop?(context: PluginContext<Config>): void | Promise<void>;
}

/**
 * Work at set times. Each due time starts one run at most, and times that were missed share one.
 *
 * @example
 * bot.registerSchedule({ name: "morning", when: "0 8 * * *", run: (_, { send }) => send("owners", "Hello.") });
 */
export interface Schedule<Config = unknown> {
  /** Lower case letters, digits and `-`. */
  name: string;
  /** `every 2h` or a cron expression, in the bot's time zone; or the config key that holds one, if any. */
  when: string | { config: string };
  /** Defaults to 30. 120 at most. */
  timeoutSeconds?: number;
  run(due: { at: number }, context: PluginContext<Config>): void | Promise<void>;
}
