import { plugins as bundledPlugins, settingsFile } from "nahida:project";
import { type AiBinding, type Plugin, SettingsError, type Tool } from "nahida-sdk";
import { createLog, type Log } from "../core/log.ts";
import { suggestion } from "../core/nearest.ts";
import { type Redact, redactor } from "../core/redact.ts";
import {
  environmentLayer,
  fileLayer,
  merge,
  misspeltVariables,
  typed,
  type VariableMap,
  type Variables,
  variableMap,
  variablesOf,
} from "../core/settings/layers.ts";
import { orphansIn, withoutConfigs } from "../core/settings/plugin-configs.ts";
import { type Settings, settingsSchema } from "../core/settings/schema.ts";
import { secretValues } from "../core/settings/secrets.ts";
import { isTree, type Tree } from "../core/settings/shape.ts";
import { validate } from "../core/settings/validate.ts";
import { connectModels, type Models } from "./models.ts";
import { inForce, type PluginStatus, statusesOf } from "./plugin-states.ts";
import {
  type Loaded,
  loadPlugins,
  type Owned,
  providerVariables,
  type Registry,
  registryOf,
} from "./registry.ts";
import { type Server, serversOf } from "./tool-sources.ts";
import { Toolbox } from "./toolbox.ts";

export const ADMIN_TOKEN = "NAHIDA_ADMIN_TOKEN";
export const SECRET_KEY = "NAHIDA_SECRET_KEY";
const LEAST_SECRET_LENGTH = 16;

/** A list of plugins as it is before any settings apply. */
export interface PluginSet {
  loaded: Loaded[];
  /** What they have registered, enabled or not. */
  all: Registry;
  /** Of the settings. */
  schema: ReturnType<typeof settingsSchema>;
}

/** An earlier plugin keeps its names, so those that are added at run time go after the bundled ones. */
export function pluginSetOf(plugins: Plugin[]): PluginSet {
  const loaded = loadPlugins(plugins);
  const all = registryOf(loaded);
  return { loaded, all, schema: settingsSchema(all.plugins) };
}

/** Those in nahida.config.ts. */
export const bundled = pluginSetOf(bundledPlugins);

const toolboxes = new WeakMap<Bot, Map<string, Toolbox>>();

export function toolboxOf(bot: Bot, channel: string): Toolbox {
  const known = toolboxes.get(bot) ?? new Map<string, Toolbox>();
  const toolbox = known.get(channel) ?? new Toolbox(bot.tools, channel);
  toolboxes.set(bot, known.set(channel, toolbox));
  return toolbox;
}

/** The bot under one version of its settings. */
export interface Bot {
  settings: Settings;
  /** The layer that was saved through the API, and its version. 0 is none. */
  saved: { version: number; layer: Tree };
  secretKey: string;
  pluginSet: PluginSet;
  /** How each plugin stands, each after those that it depends on. */
  plugins: PluginStatus[];
  /** What the plugins that serve have registered. */
  registry: Registry;
  models: Models;
  /** Those that exist under these settings. The bot of a turn has the discovered ones too. */
  tools: Map<string, Owned<Tool>>;
  /** Where tools are discovered. */
  servers: Server[];
  redact: Redact;
  log: Log;
  /** What is wrong but does not stop the bot. */
  problems: string[];
  /** Those of the problems that are settings which an installed plugin refuses. */
  configFaults?: string[];
}

/** Variables that go by the names their services gave them. */
function standardVariables(plugins: Plugin[], providerIds: string[]): VariableMap {
  const map: VariableMap = new Map();
  for (const { id, env = {} } of plugins) {
    for (const [key, name] of Object.entries(env)) map.set(name, ["plugins", id, key]);
  }
  for (const id of providerIds) {
    for (const [name, key] of providerVariables(id)) map.set(name, ["providers", id, key]);
  }
  return map;
}

function has(layer: Tree, path: PropertyKey[]): boolean {
  return (
    path.reduce<unknown>((at, key) => (at instanceof Object ? Reflect.get(at, key) : undefined), layer) !==
    undefined
  );
}

function weakSecrets(variables: Variables): string[] {
  return [ADMIN_TOKEN, SECRET_KEY]
    .filter((name) => (variables(name) ?? "").length < LEAST_SECRET_LENGTH)
    .map(
      (name) =>
        `${name} is short enough to be guessed. Use ${LEAST_SECRET_LENGTH} or more random characters.`,
    );
}

/** Lays the settings over each other and checks them. Throws a `SettingsError` that names each bad key. */
export function resolveBot(env: { AI?: AiBinding }, saved: Bot["saved"], pluginSet: PluginSet): Bot {
  const { loaded, all, schema } = pluginSet;
  const variables = variablesOf(env);
  const secretKey = variables(SECRET_KEY);
  if (!secretKey) throw new SettingsError(`${SECRET_KEY} is not set.`);

  const file = fileLayer(schema, settingsFile, variables);
  const named = [file.layer, saved.layer].flatMap(({ providers }) =>
    isTree(providers) ? Object.keys(providers) : [],
  );
  const map = variableMap(schema, standardVariables(all.plugins, [...all.providers.keys(), ...named]));
  // A plugin that is broken or gone keeps its config for its return, and that must not stop the bot.
  const broken = orphansIn(schema, file.layer).filter((id) =>
    loaded.some(({ plugin, fault }) => fault && plugin.id === id),
  );
  const merged = merge(
    merge(withoutConfigs(file.layer, broken), environmentLayer(schema, map, variables)),
    typed(schema, withoutConfigs(saved.layer, orphansIn(schema, saved.layer))),
  );
  const settings = validate(schema, merged, (path) => {
    if (has(saved.layer, path)) return "the saved settings";
    const sets = ([name, target]: [string, string[]]): boolean =>
      variables(name) !== undefined && target.every((key, at) => key === path[at]);
    return [...map].findLast(sets)?.[0] ?? (has(file.layer, path) ? "nahida.yaml" : undefined);
  });

  const secretVariables = [
    ADMIN_TOKEN,
    SECRET_KEY,
    ...all.plugins.flatMap(({ permissions }) => permissions?.secrets ?? []),
    ...[...all.webhooks.values(), ...all.sockets.values()].map(({ item }) => item.auth.variable),
  ];
  const redact = redactor([
    ...secretValues(schema, settings),
    ...secretVariables.flatMap((name) => variables(name) ?? []),
  ]);
  const plugins = statusesOf(loaded, settings);
  const registry = registryOf(plugins.flatMap(inForce));
  const models = connectModels(registry.providers, settings, env.AI);
  const servers = serversOf(registry, settings);
  const problems = [
    ...plugins.flatMap(({ plugin, state, reason, serves }) =>
      reason && state !== "disabled"
        ? [`The plugin ${plugin.id} ${serves ? "is in error" : "is left out"}. ${reason}`]
        : [],
    ),
    ...file.problems,
    ...misspeltVariables(
      Object.keys(env).filter((name) => name !== ADMIN_TOKEN && name !== SECRET_KEY),
      map,
    ),
    ...weakSecrets(variables),
    ...models.problems,
    ...unknownNames(pluginSet, settings, servers),
  ];
  return {
    settings,
    saved,
    secretKey,
    pluginSet,
    plugins,
    registry,
    models,
    tools: new Map(
      [...registry.tools].filter(
        ([, { plugin, item }]) => item.isConfigured?.(settings.plugins[plugin.id]) ?? true,
      ),
    ),
    servers,
    redact,
    log: createLog({ ...settings.log, redact }),
    problems: problems.map(redact),
  };
}

/** A slip here would leave a tool unguarded or an alias dead, with no other sign. */
function unknownNames(
  { all, loaded }: PluginSet,
  { tools, commands, disabledPlugins }: Settings,
  servers: Server[],
): string[] {
  // The others are checked against their server's list, once there is one.
  const guarded = tools.requireApproval.filter(
    (name) => !servers.some(({ prefix }) => name.startsWith(prefix)),
  );
  const missing = (setting: string, names: string[], known: Map<string, unknown>): string[] =>
    names
      .filter((name) => !known.has(name))
      .map((name) => `${setting} names ${name}, which does not exist.${suggestion(name, [...known.keys()])}`);
  return [
    ...missing("tools.requireApproval", guarded, all.tools),
    ...missing(
      "disabledPlugins",
      disabledPlugins,
      new Map(loaded.map((one) => [String(one.plugin.id), one])),
    ),
    ...missing("commands.aliases", Object.values(commands.aliases), all.commands),
    ...missing("commands.prefixes", Object.keys(commands.prefixes), all.channels),
  ];
}
