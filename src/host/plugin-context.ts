import { type Fetch, PermissionDenied, type Plugin, type PluginContext, type Services } from "nahida-sdk";
import type { Log } from "../core/log.ts";
import { type Bot, registry } from "./bot.ts";
import { namesHost } from "./network-rules.ts";
import { isPublicAddress } from "./public-addresses.ts";

/** Where a plugin's call is being made: in a session, or in a request to the Worker. */
export interface Surroundings {
  bot: Bot;
  fetch: Fetch;
  /** Reaches no private network, whatever a name resolves to. */
  fetchPublic: Fetch;
  callSocket: PluginContext["callSocket"];
  log: Log;
}

/** A redirect could lead anywhere and would cost a fetch that nobody counts, so the caller gets it instead. */
function fetchVia(route: (url: URL) => Fetch): Fetch {
  return async (input, init) => {
    const fetch = route(new URL(input instanceof Request ? input.url : input));
    return fetch(input, { ...init, redirect: "manual" });
  };
}

export function fetchOnly(isAllowed: (url: URL) => boolean, who: string, fetch: Fetch): Fetch {
  return fetchVia((url) => {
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
      if (registry.sockets.get(path)?.plugin === plugin) return callSocket(path, call);
      throw new PermissionDenied(`The socket ${path} does not belong to the plugin ${plugin.id}.`);
    },
    fetch: fetchVia((url) => {
      if (namesHost(plugin, config, url)) return fetch;
      if (!plugin.permissions?.network?.includes("public"))
        throw new PermissionDenied(`The plugin ${plugin.id} may not reach ${url.host}.`);
      if (isPublicAddress(url)) return fetchPublic;
      throw new PermissionDenied(`${url.protocol}//${url.host} is not a public web address.`);
    }),
  };
}

/** The services that a plugin declared. Calling any other throws. */
export function permittedServices(plugin: Plugin, services: Services): Services {
  function permitted<Name extends keyof Services>(name: Name): Services[Name] {
    if (plugin.permissions?.services?.includes(name)) return services[name];
    return new Proxy(services[name], {
      get() {
        throw new PermissionDenied(`The plugin ${plugin.id} has not declared the service ${name}.`);
      },
    });
  }
  return {
    workspace: permitted("workspace"),
    session: permitted("session"),
    models: permitted("models"),
    approvals: permitted("approvals"),
    archive: permitted("archive"),
    usage: permitted("usage"),
    sending: permitted("sending"),
    group: permitted("group"),
    people: permitted("people"),
    memory: permitted("memory"),
    nodes: permitted("nodes"),
    settings: permitted("settings"),
    jobs: permitted("jobs"),
    agents: permitted("agents"),
    sessions: permitted("sessions"),
  };
}
