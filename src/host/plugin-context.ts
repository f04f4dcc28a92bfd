import {
  type Fetch,
  guardFetch,
  isPublicAddress,
  PermissionDenied,
  type Plugin,
  type PluginContext,
} from "nahida-sdk";
import type { Log } from "../core/log.ts";
import type { Bot } from "./bot.ts";
import { namesHost } from "./network-rules.ts";

/** Where a plugin's call is being made: in a session, or in a request to the Worker. */
export interface Surroundings {
  bot: Bot;
  fetch: Fetch;
  /** Reaches no private network, whatever a name resolves to. */
  fetchPublic: Fetch;
  callSocket: PluginContext["callSocket"];
  log: Log;
}

export function fetchOnly(isAllowed: (url: URL) => boolean, who: string, fetch: Fetch): Fetch {
  return guardFetch((url) => {
    if (isAllowed(url)) return fetch;
    throw new PermissionDenied(`${who} may not reach ${url.host}.`);
  });
}

export function configOf(bot: Bot, plugin: Plugin): unknown {
  return bot.settings.plugins[plugin.id];
}

export function pluginContext(
  plugin: Plugin,
  { bot, fetch, fetchPublic, callSocket, log }: Surroundings,
  signal: AbortSignal,
): PluginContext {
  const config = configOf(bot, plugin);
  return {
    config,
    signal,
    log: log.with({ plugin: plugin.id }),
    async callSocket(path, call) {
      if (bot.pluginSet.all.sockets.get(path)?.plugin === plugin) return callSocket(path, call);
      throw new PermissionDenied(`The socket ${path} does not belong to the plugin ${plugin.id}.`);
    },
    fetch: guardFetch((url) => {
      if (namesHost(plugin, config, url)) return fetch;
      if (!plugin.permissions?.network?.includes("public"))
        throw new PermissionDenied(`The plugin ${plugin.id} may not reach ${url.host}.`);
      if (isPublicAddress(url)) return fetchPublic;
      throw new PermissionDenied(`${url.protocol}//${url.host} is not a public web address.`);
    }),
  };
}
