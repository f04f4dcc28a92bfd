import { explain, listPermissions, type PluginInfo, type PluginState } from "nahida-sdk";
import satisfies from "semver/functions/satisfies.js";
import type { Settings } from "../core/settings/schema.ts";
import type { Loaded } from "./registry.ts";

export interface PluginStatus extends Loaded {
  state: PluginState;
  reason?: string;
  /** Whether what it registered is in force. */
  serves: boolean;
}

/** Without its channel or its model the bot could not say what is wrong. Without a policy it would allow more. */
function isVital({ registrations }: Loaded): boolean {
  return Boolean(
    registrations?.channels.length || registrations?.providers.length || registrations?.policies.length,
  );
}

/** How each plugin stands under these settings, each after those that it depends on. */
export function statusesOf(
  loaded: Loaded[],
  { disabledPlugins, failedPlugins }: Pick<Settings, "disabledPlugins" | "failedPlugins">,
): PluginStatus[] {
  const statuses = new Map<Loaded, PluginStatus>();
  const failures = new Map(Object.entries(failedPlugins));

  function judge(one: Loaded, path: Loaded[]): Omit<PluginStatus, "plugin"> {
    const { id, dependencies = {} } = one.plugin;
    const off = (state: PluginState, reason?: string): Omit<PluginStatus, "plugin"> => ({
      state,
      reason,
      serves: false,
    });
    if (one.fault) return off(disabledPlugins.includes(id) ? "disabled" : "error", explain(one.fault));
    const lacks = Object.entries(dependencies).flatMap(([name, range]) => {
      const needed = loaded.find(({ plugin, fault }) => plugin.id === name && !fault);
      if (!needed) return off("waiting", `It needs the plugin ${name}, which is not loaded.`);
      if (path.includes(needed)) return off("error", `It and ${name} depend on each other.`);
      const { serves, plugin } = statusOf(needed, path);
      if (!satisfies(plugin.version, range))
        return off("error", `It needs ${name} ${range}, and this bot has ${plugin.version}.`);
      return serves ? [] : off("waiting", `It needs the plugin ${name}, which is not enabled.`);
    });
    if (disabledPlugins.includes(id)) return off("disabled");
    if (lacks[0]) return lacks[0];
    const reason = failures.get(id);
    return reason ? { state: "error", reason, serves: isVital(one) } : { state: "enabled", serves: true };
  }

  function statusOf(one: Loaded, path: Loaded[]): PluginStatus {
    const status = statuses.get(one) ?? { ...one, ...judge(one, [...path, one]) };
    statuses.set(one, status);
    return status;
  }

  for (const one of loaded) statusOf(one, []);
  return [...statuses.values()];
}

/** What a plugin has in force. One that serves in error loses its listeners and schedules, which nobody asks for. */
export function inForce({ plugin, registrations, state, serves }: PluginStatus): Loaded[] {
  if (!serves || !registrations) return [];
  const dropped = state === "error" && { listeners: [], schedules: [] };
  return [{ plugin, registrations: { ...registrations, ...dropped } }];
}

export function infoOf({ plugin, registrations, state, reason }: PluginStatus): PluginInfo {
  const { id, name, version, description, builtIn = false, dependencies = {} } = plugin;
  return {
    // A plugin whose manifest was refused may have anything here.
    ...{ id: String(id), name: String(name), version: String(version), state, reason },
    description: registrations && description,
    builtIn: builtIn === true,
    dependencies: registrations ? Object.keys(dependencies) : [],
    permissions: registrations ? listPermissions(plugin) : [],
    registered: [
      ...(registrations?.names ?? []),
      ...new Set(registrations?.listeners.map((listener) => `listener ${listener.name}`)),
      ...(registrations?.policies.length ? ["policy"] : []),
    ],
  };
}
