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
import { erasePluginData, hasPluginData } from "../../store/plugin-data.ts";
import type { Actor } from "../audit.ts";
import { freshBot, latestRedact } from "../current-bot.ts";
import { type Env, supervisor } from "../env.ts";
import { needsSupervisor } from "../plugins/wake.ts";
import { saveDraft } from "../settings-changes.ts";
import { declarationOf, pluginsWith, resolveWithInstalled } from "./plugins.ts";

const idOf = (release: Release): string => declarationOf(release).manifest.id;

/** The plugins with this release in the place of the plugin's current one, or with none. */
async function pluginsAfter(env: Env, id: string, release?: Release): Promise<PluginSet> {
  const others = (await readCurrentReleases(openDatabase(env.DB))).filter((one) => idOf(one) !== id);
  // Last, so that it takes no name from another.
  return pluginsWith(env, release ? [...others, release] : others, latestRedact(env));
}

/** Throws an `InputError` if the release breaks its own manifest, or has a name that is taken. */
export async function checkRelease(env: Env, release: Release): Promise<PluginSet> {
  const set = await pluginsAfter(env, idOf(release), release);
  const fault = set.loaded.at(-1)?.fault;
  if (fault) throw new InputError(`This plugin cannot be installed. ${explain(fault)}`);
  return set;
}

/** Whether there are saved settings or data under an id, as a plugin leaves them that is taken out of the config. */
export async function hasRemains(env: Env, id: string): Promise<boolean> {
  const { plugins } = (await freshBot(env)).saved.layer;
  return (isTree(plugins) && Object.hasOwn(plugins, id)) || hasPluginData(openDatabase(env.DB), id);
}

async function draft(env: Env, set: PluginSet, change: (layer: Tree) => Tree): Promise<Bot> {
  const { version, layer } = (await freshBot(env)).saved;
  try {
    return await resolveWithInstalled(env, { version: version + 1, layer: change(layer) }, set);
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    throw new InputError(error.message, { fix: "Nothing was changed. Mend or remove that setting first." });
  }
}

function save(env: Env, installation: Installation, next: Bot): Promise<Bot> {
  return saveDraft(env, next, (database, version, sealed) =>
    saveInstallation(database, installation, { version, sealed }),
  );
}

/** Resolves once the release has started, or has failed to. */
export async function putInForce(env: Env, installation: Installation, release: Release): Promise<void> {
  const next = await draft(env, await checkRelease(env, release), (layer) => layer);
  if (needsSupervisor(await save(env, installation, next))) await supervisor(env).supervise();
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

/**
 * Its settings and data go too, or the next plugin with its id would get them. They stay if it is now bundled, and
 * if it was never in force, since they are then another's.
 */
export async function removeInstallation(env: Env, { id, current }: Installation, by: Actor): Promise<void> {
  const keepsData = current === null || bundled.loaded.some(({ plugin }) => plugin.id === id);
  const set = await pluginsAfter(env, id);
  const change = (layer: Tree): Tree => (keepsData ? layer : without(id, layer));
  if (!keepsData) {
    // So that a removal which the settings would refuse destroys nothing.
    await draft(env, set, change);
    // Its `stop` runs while there still is code for it.
    await supervisor(env).switchPlugin(id, false, by);
    await erasePluginData(openDatabase(env.DB), env.BLOBS, id);
  }
  await save(env, { id, current: null, previous: null, uploaded: null }, await draft(env, set, change));
}
