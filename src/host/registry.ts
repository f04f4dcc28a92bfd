import {
  type BotApi,
  type BotEvents,
  type Channel,
  type Command,
  explain,
  type Plugin,
  type PluginContext,
  PluginError,
  type Policy,
  type Provider,
  type Socket,
  type Tool,
  type ToolListState,
  type ToolSource,
  type Webhook,
} from "nahida-sdk";
import * as z from "zod";
import { EventBus } from "../core/event-bus.ts";

export interface Owned<Item> {
  plugin: Plugin;
  item: Item;
}

/** Runs a listener with its plugin's context. */
export type ListenerScope = (plugin: Plugin, listener: (context: PluginContext) => unknown) => Promise<void>;

export interface Registry {
  plugins: Plugin[];
  tools: Map<string, Owned<Tool>>;
  toolSources: Map<string, Owned<ToolSource>>;
  /** Reaches the stored lists of tool sources. The layer that has the storage sets it. */
  toolLists?(request: { fetch: "none" | "all"; source: string; server?: string }): Promise<ToolListState[]>;
  /** By name and by alias. */
  commands: Map<string, Owned<Command>>;
  channels: Map<string, Owned<Channel>>;
  providers: Map<string, Owned<Provider>>;
  webhooks: Map<string, Owned<Webhook>>;
  sockets: Map<string, Owned<Socket>>;
  policies: Owned<Policy>[];
  events: EventBus<BotEvents, ListenerScope>;
  /** Why a plugin was left out. */
  problems: string[];
}

/** The pair through which the model finds and calls rare tools. No plugin may take these names. */
export const TOOL_SEARCH = "tool_search";
export const TOOL_CALL = "tool_call";

const ID = /^[a-z][a-z0-9-]{0,63}$/;
const TOOL_NAME = /^[A-Za-z][\w-]{0,63}$/;
const SOURCE_ID = /^[a-z][a-z0-9]{0,7}$/;
const COMMAND_NAME = /^[a-z0-9_]{1,32}$/;

/** Adds all that a plugin registers or, if any of it is refused, nothing. */
function load(registry: Registry, plugin: Plugin): void {
  if (!ID.test(plugin.id)) throw new PluginError(`Its id must match ${ID}.`);
  if (registry.plugins.some(({ id }) => id === plugin.id)) throw new PluginError("Its id is taken.");

  const additions: (() => void)[] = [];
  const mine = new Set([`tool ${TOOL_SEARCH}`, `tool ${TOOL_CALL}`]);
  function add<Item>(
    kind: string,
    map: Map<string, Owned<Item>>,
    name: string,
    form: RegExp,
    item: Item,
  ): void {
    if (!form.test(name)) throw new PluginError(`The name of the ${kind} "${name}" must match ${form}.`);
    const holder = map.get(name)?.plugin.id;
    if (holder || mine.has(`${kind} ${name}`)) {
      throw new PluginError(`The ${kind} "${name}" is taken${holder ? ` by ${holder}` : ""}.`);
    }
    mine.add(`${kind} ${name}`);
    additions.push(() => map.set(name, { plugin, item }));
  }

  const bot: BotApi = {
    registerTool(tool) {
      if (!(tool.input instanceof z.ZodObject)) {
        throw new PluginError(`The input of the tool "${tool.name}" must be a z.object.`);
      }
      add<Tool>("tool", registry.tools, tool.name, TOOL_NAME, tool);
    },
    registerToolSource(source) {
      add("tool source", registry.toolSources, source.id, SOURCE_ID, source);
      const ask = async (fetch: "none" | "all", server?: string): Promise<ToolListState[]> => {
        if (!registry.toolLists) throw new PluginError("Tool lists are there for tools and commands only.");
        return registry.toolLists({ fetch, source: source.id, server });
      };
      return { states: () => ask("none"), refresh: (server) => ask("all", server) };
    },
    registerCommand(command) {
      for (const name of [command.name, ...(command.aliases ?? [])]) {
        add("command", registry.commands, name, COMMAND_NAME, command);
      }
    },
    registerChannel: (channel) => add("channel", registry.channels, channel.id, ID, channel),
    registerProvider: (provider) => add("provider", registry.providers, provider.id, ID, provider),
    registerWebhook: (webhook) => add("webhook", registry.webhooks, webhook.path, ID, webhook),
    registerSocket: (socket) => add("socket", registry.sockets, socket.path, ID, socket),
    registerPolicy: (item) => void additions.push(() => registry.policies.push({ plugin, item })),
    on(name, listener) {
      additions.push(() =>
        registry.events.on(name, (event, scope) => scope(plugin, (context) => listener(event, context))),
      );
    },
  };
  plugin.setup(bot);
  registry.plugins.push(plugin);
  for (const addition of additions) addition();
}

export function loadPlugins(plugins: Plugin[]): Registry {
  const registry: Registry = {
    plugins: [],
    tools: new Map(),
    toolSources: new Map(),
    commands: new Map(),
    channels: new Map(),
    providers: new Map(),
    webhooks: new Map(),
    sockets: new Map(),
    policies: [],
    events: new EventBus(),
    problems: [],
  };
  for (const plugin of plugins) {
    try {
      load(registry, plugin);
    } catch (error) {
      registry.problems.push(`The plugin ${plugin.id} is left out. ${explain(error)}`);
    }
  }
  return registry;
}
