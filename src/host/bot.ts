import { plugins, settingsFile } from "nahida:project";
import { type AiBinding, SettingsError, type Tool } from "nahida-sdk";
import { createLog, type Log } from "../core/log.ts";
import { suggestion } from "../core/nearest.ts";
import { type Redact, redactor } from "../core/redact.ts";
import {
  constantCase,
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
import { type Settings, settingsSchema } from "../core/settings/schema.ts";
import { secretValues } from "../core/settings/secrets.ts";
import { isTree, type Tree } from "../core/settings/shape.ts";
import { validate } from "../core/settings/validate.ts";
import { connectModels, type Models } from "./models.ts";
import { loadPlugins, type Owned } from "./registry.ts";
import { type Server, serversOf } from "./tool-sources.ts";
import { Toolbox } from "./toolbox.ts";

export const ADMIN_TOKEN = "NAHIDA_ADMIN_TOKEN";
export const SECRET_KEY = "NAHIDA_SECRET_KEY";
const LEAST_SECRET_LENGTH = 16;

export const registry = loadPlugins(plugins);
export const schema = settingsSchema(registry.plugins);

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
  models: Models;
  /** Those that exist under these settings. The bot of a turn has the discovered ones too. */
  tools: Map<string, Owned<Tool>>;
  /** Where tools are discovered. */
  servers: Server[];
  redact: Redact;
  log: Log;
  /** What is wrong but does not stop the bot. */
  problems: string[];
}

/** Variables that go by the names their services gave them. */
function standardVariables(providerIds: string[]): VariableMap {
  const map: VariableMap = new Map();
  for (const { id, env = {} } of registry.plugins) {
    for (const [key, name] of Object.entries(env)) map.set(name, ["plugins", id, key]);
  }
  for (const id of providerIds) {
    for (const key of ["apiKey", "baseUrl"]) map.set(constantCase(`${id}_${key}`), ["providers", id, key]);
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
export function resolveBot(env: { AI?: AiBinding }, saved: Bot["saved"]): Bot {
  const variables = variablesOf(env);
  const secretKey = variables(SECRET_KEY);
  if (!secretKey) throw new SettingsError(`${SECRET_KEY} is not set.`);

  const file = fileLayer(schema, settingsFile, variables);
  const named = [file.layer, saved.layer].flatMap(({ providers }) =>
    isTree(providers) ? Object.keys(providers) : [],
  );
  const map = variableMap(schema, standardVariables([...registry.providers.keys(), ...named]));
  const merged = merge(
    merge(file.layer, environmentLayer(schema, map, variables)),
    typed(schema, saved.layer),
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
    ...[...registry.webhooks.values(), ...registry.sockets.values()].map(({ item }) => item.auth.variable),
  ];
  const redact = redactor([
    ...secretValues(schema, settings),
    ...secretVariables.flatMap((name) => variables(name) ?? []),
  ]);
  const models = connectModels(registry.providers, settings, env.AI);
  const servers = serversOf(registry, settings);
  const problems = [
    ...registry.problems,
    ...file.problems,
    ...misspeltVariables(Object.keys(env), map),
    ...weakSecrets(variables),
    ...models.problems,
    ...unknownNames(settings, servers),
  ];
  return {
    settings,
    saved,
    secretKey,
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
function unknownNames({ tools, commands }: Settings, servers: Server[]): string[] {
  // The others are checked against their server's list, once there is one.
  const guarded = tools.requireApproval.filter(
    (name) => !servers.some(({ prefix }) => name.startsWith(prefix)),
  );
  const missing = (setting: string, names: string[], known: Map<string, unknown>): string[] =>
    names
      .filter((name) => !known.has(name))
      .map((name) => `${setting} names ${name}, which does not exist.${suggestion(name, [...known.keys()])}`);
  return [
    ...missing("tools.requireApproval", guarded, registry.tools),
    ...missing("commands.aliases", Object.values(commands.aliases), registry.commands),
    ...missing("commands.prefixes", Object.keys(commands.prefixes), registry.channels),
  ];
}
