import {
  type Facilities,
  type Fetch,
  guardFacilities,
  guardNetwork,
  PermissionDenied,
  type Plugin,
  type PluginContext,
} from "nahida-sdk";
import type { Log } from "../core/log.ts";
import type { Bot } from "./bot.ts";
import type { Owned } from "./registry.ts";

/** Where a plugin's call is being made: in a session, or in a request to the Worker. */
export interface Surroundings {
  bot: Bot;
  fetch: Fetch;
  /** Reaches no private network, whatever a name resolves to. */
  fetchPublic: Fetch;
  callSocket: PluginContext["callSocket"];
  log: Log;
  /** Whether an event here that names no caller may come of a guest's words. */
  mayBeGuests?: boolean;
  /** Unguarded. */
  facilities(plugin: Plugin, signal: AbortSignal): Facilities;
  /** Audits a refusal. `needed` is a line such as `listPermissions` gives. */
  onDenied(plugin: Plugin, needed: string): void;
  /** Runs a handler, and counts it against its plugin if it throws or hangs. `stopped` excuses it. */
  watch<Result>(
    owned: Owned<{ name: string }>,
    work: () => Promise<Result>,
    stopped?: AbortSignal,
  ): Promise<Result>;
}

export function configOf(bot: Bot, plugin: Plugin): unknown {
  return bot.settings.plugins[plugin.id];
}

export function pluginContext(plugin: Plugin, around: Surroundings, signal: AbortSignal): PluginContext {
  const { bot, log } = around;
  const config = configOf(bot, plugin);
  const onDenied = (needed: string): void => around.onDenied(plugin, needed);
  function open(): Facilities {
    // A handler that has run out of time goes on, and must not spend or send.
    signal.throwIfAborted();
    return around.facilities(plugin, signal);
  }
  return {
    ...guardFacilities(plugin, config, open, onDenied),
    config,
    signal,
    log: log.with({ plugin: plugin.id }),
    async callSocket(path, call) {
      if (bot.pluginSet.all.sockets.get(path)?.plugin === plugin) return around.callSocket(path, call);
      onDenied(`routes ${path}`);
      throw new PermissionDenied(`The socket ${path} does not belong to the plugin ${plugin.id}.`);
    },
    fetch: guardNetwork(plugin, config, around, onDenied),
  };
}
