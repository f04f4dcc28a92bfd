import {
  type BotEvents,
  type Channel,
  type Command,
  explain,
  type Lifecycle,
  type Plugin,
  PluginError,
  type Policy,
  type Provider,
  type Registrations,
  registrationsOf,
  type Schedule,
  SDK_VERSION,
  type Socket,
  type Subscription,
  type Tool,
  type ToolListState,
  type ToolLists,
  type ToolSource,
  type Webhook,
} from "nahida-sdk";
import satisfies from "semver/functions/satisfies.js";
import { constantCase, variableFor } from "../core/settings/layers.ts";
import { fixedSettings } from "../core/settings/shape.ts";

export interface Owned<Item> {
  plugin: Plugin;
  item: Item;
}

/** A plugin whose `setup` has run. With a `fault` it has registered nothing. */
export interface Loaded {
  plugin: Plugin;
  registrations?: Registrations;
  fault?: Error;
}

/** What a set of plugins has registered. */
export interface Registry {
  /** Each after those that it depends on. */
  plugins: Plugin[];
  tools: Map<string, Owned<Tool>>;
  toolSources: Map<string, Owned<ToolSource>>;
  /** By name and by alias. */
  commands: Map<string, Owned<Command>>;
  channels: Map<string, Owned<Channel>>;
  providers: Map<string, Owned<Provider>>;
  webhooks: Map<string, Owned<Webhook>>;
  sockets: Map<string, Owned<Socket>>;
  schedules: Owned<Schedule>[];
  policies: Owned<Policy>[];
  lifecycles: Owned<Lifecycle>[];
  /** In the order of their priorities. */
  listeners: Map<keyof BotEvents, Owned<Subscription>[]>;
}

/** The pair through which the model finds and calls rare tools. No plugin may take these names. */
export const TOOL_SEARCH = "tool_search";
export const TOOL_CALL = "tool_call";

/** Reaches the stored lists of tool sources. The layer that has the storage sets it. */
export const storedLists: {
  ask?(request: { fetch: "none" | "all"; source: string; server?: string }): Promise<ToolListState[]>;
} = {};

function listsOf(source: string): ToolLists {
  const ask = async (fetch: "none" | "all", server?: string): Promise<ToolListState[]> => {
    if (!storedLists.ask) throw new PluginError("Tool lists are there for tools and commands only.");
    return storedLists.ask({ fetch, source, server });
  };
  return { states: () => ask("none"), refresh: (server) => ask("all", server) };
}

/** Of the code of each installed plugin, which can change while its version does not. */
export const digests = new WeakMap<Plugin, string>();

const setUp = new WeakMap<Plugin, Loaded>();

function load(plugin: Plugin): Loaded {
  try {
    const registrations = registrationsOf(plugin, listsOf);
    if (plugin.sdk && !satisfies(SDK_VERSION, plugin.sdk))
      throw new PluginError(`It needs the SDK ${plugin.sdk}, and this bot has ${SDK_VERSION}.`);
    return { plugin, registrations };
  } catch (error) {
    return { plugin, fault: error instanceof Error ? error : new PluginError(explain(error)) };
  }
}

/** The variables that set a provider's connection, with their keys in its settings. */
export function providerVariables(id: string): [variable: string, key: string][] {
  return ["apiKey", "baseUrl"].map((key) => [constantCase(`${id}_${key}`), key]);
}

/** What no other plugin may have. Two ids can spell one variable, which would hand over its secret. */
function claimsOf({ id, config, env = {} }: Plugin, { names, providers, tools }: Registrations): string[] {
  const own = config ? fixedSettings(config, ["plugins", id]).map(({ path }) => variableFor(path)) : [];
  const connecting = providers.flatMap((provider) => providerVariables(provider.id).map(([name]) => name));
  return [
    `id ${id}`,
    // The names of a source's tools start with its id and `__`.
    ...tools.flatMap(({ name }) => (name.includes("__") ? `tool-source ${name.split("__")[0]}` : [])),
    ...names.filter((name) => !name.startsWith("schedule ")),
    ...[...own, ...connecting, ...Object.values(env)].map((name) => `variable ${name}`),
  ];
}

/** Sets each plugin up, once in an isolate. A name stays with the first that has it, enabled or not. */
export function loadPlugins(plugins: Plugin[]): Loaded[] {
  const holders = new Map([TOOL_SEARCH, TOOL_CALL].map((name) => [`tool ${name}`, "the bot"]));
  return plugins.map((plugin) => {
    const loaded = setUp.get(plugin) ?? load(plugin);
    setUp.set(plugin, loaded);
    const claims = loaded.registrations ? claimsOf(plugin, loaded.registrations) : [];
    const taken = claims.find((claim) => holders.has(claim));
    // Its config and its storage go by its id, so it keeps that even while it is left out.
    if (!holders.has(`id ${plugin.id}`)) holders.set(`id ${plugin.id}`, plugin.id);
    if (taken) return { plugin, fault: new PluginError(`The ${taken} is taken by ${holders.get(taken)}.`) };
    for (const claim of claims) holders.set(claim, plugin.id);
    return loaded;
  });
}

export function registryOf(loaded: Loaded[]): Registry {
  function all<Item>(of: (registrations: Registrations) => Item[]): Owned<Item>[] {
    return loaded.flatMap(({ plugin, registrations }) =>
      registrations ? of(registrations).map((item) => ({ plugin, item })) : [],
    );
  }
  function named<Item>(
    of: (registrations: Registrations) => Item[],
    names: (item: Item) => string[],
  ): Map<string, Owned<Item>> {
    return new Map(all(of).flatMap((owned) => names(owned.item).map((name) => [name, owned] as const)));
  }
  const byId = ({ id }: { id: string }): string[] => [id];
  const byPath = ({ path }: { path: string }): string[] => [path];
  const byName = ({ name, aliases = [] }: { name: string; aliases?: string[] }): string[] => [
    name,
    ...aliases,
  ];
  const listeners = all((own) => own.listeners).sort((a, b) => a.item.priority - b.item.priority);
  return {
    plugins: loaded.filter(({ registrations }) => registrations).map(({ plugin }) => plugin),
    tools: named(
      (own) => own.tools,
      ({ name }) => [name],
    ),
    toolSources: named((own) => own.toolSources, byId),
    commands: named((own) => own.commands, byName),
    channels: named((own) => own.channels, byId),
    providers: named((own) => own.providers, byId),
    webhooks: named((own) => own.webhooks, byPath),
    sockets: named((own) => own.sockets, byPath),
    schedules: all((own) => own.schedules),
    policies: all((own) => own.policies),
    lifecycles: all((own) => own.lifecycles),
    listeners: Map.groupBy(listeners, ({ item }) => item.name),
  };
}
