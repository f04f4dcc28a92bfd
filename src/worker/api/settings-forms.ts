import { settingsFile } from "nahida:project";
import * as z from "zod";
import type { Item, Output } from "../../api/route.ts";
import * as routes from "../../api/routes/settings.ts";
import {
  constantCase,
  environmentLayer,
  fileLayer,
  typed,
  type VariableMap,
  variableMap,
  variablesOf,
} from "../../core/settings/layers.ts";
import { maskSecrets } from "../../core/settings/secrets.ts";
import { childOf, isTree, mapKnown, type Tree } from "../../core/settings/shape.ts";
import { freshBot, openSaved } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import type { Bot } from "../../host/bot.ts";
import { settingsBefore } from "../../store/settings.ts";
import { databaseOf, handle } from "./handler.ts";
import { numberIn, pageOf } from "./pages.ts";

type Source = Output<typeof routes.readSettingsSources>["sources"][number];

/** Each value that is no object, by its path as JSON. A list counts as one value. */
function leavesOf(tree: Tree, path: string[] = []): Map<string, unknown> {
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

/** Typed, and without the keys of plugins that are gone, of which nothing says any more whether they are secret. */
function known(schema: z.ZodType, layer: Tree): Tree {
  const kept = mapKnown(schema, typed(schema, layer), (part, value) =>
    isTree(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => childOf(part, key))) : value,
  );
  return isTree(kept) ? kept : {};
}

/** The real values are compared, so that a new secret shows as a change from one mask to another. */
function changesBetween(
  schema: z.ZodType,
  before: Tree,
  after: Tree,
): Item<typeof routes.listSettingsHistory>["changes"] {
  const [from, to] = [leavesOf(before), leavesOf(after)];
  const [shownFrom, shownTo] = [leavesOf(maskSecrets(schema, before)), leavesOf(maskSecrets(schema, after))];
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((key) => JSON.stringify(from.get(key)) !== JSON.stringify(to.get(key)))
    .map((key) => ({ path: JSON.parse(key), from: shownFrom.get(key), to: shownTo.get(key) }));
}

export const SETTINGS_FORMS = [
  handle(routes.readSettingsSchema, async (_, { env }) => ({
    ...z.toJSONSchema((await freshBot(env)).pluginSet.schema, { io: "input", unrepresentable: "any" }),
  })),
  handle(routes.readSettingsSources, async (_, { env }) => ({
    sources: sourcesOf(env, await freshBot(env)),
  })),
  handle(routes.listSettingsHistory, async ({ cursor, limit }, { env }) => {
    const { schema } = (await freshBot(env)).pluginSet;
    const rows = await settingsBefore(await databaseOf(env), numberIn(cursor), limit + 1);
    const layers = await Promise.all(
      rows.map(({ sealed }) =>
        openSaved(env, sealed).then(
          (layer) => known(schema, layer),
          () => undefined,
        ),
      ),
    );
    const versions = rows.map(({ version, savedAt }, at) => {
      const after = layers[at];
      return {
        version,
        savedAt,
        changes: after ? changesBetween(schema, layers[at + 1] ?? {}, after) : null,
      };
    });
    return pageOf(versions, limit, ({ version }) => version);
  }),
];
