import * as z from "zod";
import type { Item } from "../../api/route.ts";
import * as routes from "../../api/routes/settings.ts";
import { typed } from "../../core/settings/layers.ts";
import { maskSecrets } from "../../core/settings/secrets.ts";
import { childOf, isTree, mapKnown, type Tree } from "../../core/settings/shape.ts";
import { freshBot, openSaved } from "../../durable/current-bot.ts";
import { settingsBefore } from "../../store/settings.ts";
import { databaseOf, handle } from "./handler.ts";
import { numberIn, pageOf } from "./pages.ts";
import { leavesOf, sourcesOf } from "./settings-sources.ts";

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
