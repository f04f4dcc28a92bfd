import { explain, InputError, SettingsError } from "nahida-sdk";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import { type Bot, bundled, type PluginSet } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import {
  type Installation,
  type Release,
  readCurrentReleases,
  saveInstallation,
} from "../../store/installed-plugins.ts";
import { freshBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { saveDraft } from "../settings-changes.ts";
import { declarationOf, pluginsWith, resolveWithInstalled } from "./plugins.ts";

const idOf = (release: Release): string => declarationOf(release).manifest.id;

/** The plugins with this release in the place of the plugin's current one, or with none. */
async function pluginsAfter(env: Env, id: string, release?: Release): Promise<PluginSet> {
  const others = (await readCurrentReleases(openDatabase(env.DB))).filter((one) => idOf(one) !== id);
  // Last, so that it takes no name from another.
  return pluginsWith(env, release ? [...others, release] : others);
}

/** Throws an `InputError` if the release breaks its own manifest, or has a name that is taken. */
export async function checkRelease(env: Env, release: Release): Promise<PluginSet> {
  const set = await pluginsAfter(env, idOf(release), release);
  const fault = set.loaded.at(-1)?.fault;
  if (fault) throw new InputError(`This plugin cannot be installed. ${explain(fault)}`);
  return set;
}

async function save(
  env: Env,
  installation: Installation,
  set: PluginSet,
  change: (layer: Tree) => Tree,
): Promise<Bot> {
  const { version, layer } = (await freshBot(env)).saved;
  const fix = "Nothing was changed. Mend that setting first.";
  const next = await resolveWithInstalled(env, { version: version + 1, layer: change(layer) }, set).catch(
    (error: unknown) => {
      throw error instanceof SettingsError ? new InputError(error.message, { fix }) : error;
    },
  );
  return saveDraft(env, next, (database, nextVersion, sealed) =>
    saveInstallation(database, installation, { version: nextVersion, sealed }),
  );
}

export async function putInForce(env: Env, installation: Installation, release: Release): Promise<void> {
  await save(env, installation, await checkRelease(env, release), (layer) => layer);
}

function without(id: string, { plugins, disabledPlugins, failedPlugins, ...rest }: Tree): Tree {
  const others = (tree: unknown): unknown =>
    isTree(tree) ? Object.fromEntries(Object.entries(tree).filter(([key]) => key !== id)) : tree;
  const kept = {
    plugins: others(plugins),
    failedPlugins: others(failedPlugins),
    disabledPlugins: Array.isArray(disabledPlugins)
      ? disabledPlugins.filter((one) => one !== id)
      : disabledPlugins,
  };
  return { ...rest, ...Object.fromEntries(Object.entries(kept).filter(([, value]) => value !== undefined)) };
}

/** Its settings and data go too, or the next plugin with its id would get them. One that is bundled by now keeps them. */
export async function removeInstallation(env: Env, id: string): Promise<void> {
  const isBundled = bundled.loaded.some(({ plugin }) => plugin.id === id);
  const gone = { id, current: null, previous: null, uploaded: null };
  await save(env, gone, await pluginsAfter(env, id), (layer) => (isBundled ? layer : without(id, layer)));
}
