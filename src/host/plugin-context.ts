import { type Fetch, PermissionDenied, type Plugin, type PluginContext, type Services } from "nahida-sdk";
import type { Log } from "../core/log.ts";
import { isTree } from "../core/settings/shape.ts";
import { type Bot, registry } from "./bot.ts";

/** Where a plugin's call is being made: in a session, or in a request to the Worker. */
export interface Surroundings {
  bot: Bot;
  fetch: Fetch;
  callSocket: PluginContext["callSocket"];
  log: Log;
}

/** A redirect could lead anywhere and would cost a fetch that nobody counts, so the caller gets it instead. */
export function fetchOnly(isAllowed: (url: URL) => boolean, who: string, fetch: Fetch): Fetch {
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (!isAllowed(url)) throw new PermissionDenied(`${who} may not reach ${url.host}.`);
    return fetch(input, { ...init, redirect: "manual" });
  };
}

function mayReach({ permissions }: Plugin, config: unknown, url: URL): boolean {
  return (permissions?.network ?? []).some((rule) => {
    if (typeof rule !== "string")
      return isTree(config) && URL.parse(String(config[rule.config]))?.origin === url.origin;
    return rule.startsWith("*.") ? url.hostname.endsWith(rule.slice(1)) : url.hostname === rule;
  });
}

export function configOf(bot: Bot, plugin: Plugin): unknown {
  return bot.settings.plugins[plugin.id];
}

export function pluginContext(
  plugin: Plugin,
  { bot, fetch, callSocket, log }: Surroundings,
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
    fetch: fetchOnly((url) => mayReach(plugin, config, url), `The plugin ${plugin.id}`, fetch),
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
  };
}
