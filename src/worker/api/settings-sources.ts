import { settingsFile } from "nahida:project";
import type { Output } from "../../api/route.ts";
import type * as routes from "../../api/routes/settings.ts";
import {
  constantCase,
  environmentLayer,
  fileLayer,
  typed,
  type VariableMap,
  variableMap,
  variablesOf,
} from "../../core/settings/layers.ts";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import type { Env } from "../../durable/env.ts";
import type { Bot } from "../../host/bot.ts";

type Source = Output<typeof routes.readSettingsSources>["sources"][number];

/** Each value that is no object, by its path as JSON. A list counts as one value. */
export function leavesOf(tree: Tree, path: string[] = []): Map<string, unknown> {
  return new Map(
    Object.entries(tree).flatMap(([key, value]) =>
      isTree(value)
        ? [...leavesOf(value, [...path, key])]
        : [[JSON.stringify([...path, key]), value] as const],
    ),
  );
}

function variablesFor({ pluginSet: { all, schema }, settings }: Bot): VariableMap {
  const aliases: VariableMap = new Map();
  for (const { id, env = {} } of all.plugins) {
    for (const [key, name] of Object.entries(env)) aliases.set(name, ["plugins", id, key]);
  }
  for (const id of [...all.providers.keys(), ...Object.keys(settings.providers)]) {
    for (const key of ["apiKey", "baseUrl"])
      aliases.set(constantCase(`${id}_${key}`), ["providers", id, key]);
  }
  return variableMap(schema, aliases);
}

export function sourcesOf(env: Env, bot: Bot): Source[] {
  const { schema } = bot.pluginSet;
  const variables = variablesOf(env);
  const map = variablesFor(bot);
  const given = [...map].filter(([name]) => variables(name) !== undefined);
  const layers = [
    ["file", fileLayer(schema, settingsFile, variables).layer],
    ["environment", environmentLayer(schema, map, variables)],
    ["saved", typed(schema, bot.saved.layer)],
  ] as const;
  const sources = new Map<string, Source>();
  for (const [from, layer] of layers) {
    for (const key of leavesOf(layer).keys()) {
      const path: string[] = JSON.parse(key);
      const below = sources.get(key);
      const sets = ([, target]: [string, string[]]): boolean => target.every((part, at) => part === path[at]);
      const variable = from === "environment" ? given.findLast(sets)?.[0] : below?.variable;
      sources.set(key, { path, from, overrides: below ? [...below.overrides, below.from] : [], variable });
    }
  }
  return [...sources.values()];
}

/** The saved settings that keep a variable from setting another value. */
export function overriddenVariables(env: Env, bot: Bot): Source[] {
  const { schema } = bot.pluginSet;
  const given = leavesOf(environmentLayer(schema, variablesFor(bot), variablesOf(env)));
  const saved = leavesOf(typed(schema, bot.saved.layer));
  return sourcesOf(env, bot).filter(({ path }) => {
    const key = JSON.stringify(path);
    return (
      given.has(key) && saved.has(key) && JSON.stringify(given.get(key)) !== JSON.stringify(saved.get(key))
    );
  });
}
