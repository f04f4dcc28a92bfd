import { SettingsError } from "nahida-sdk";
import { unseal } from "../core/keys.ts";
import { createLog, type Log } from "../core/log.ts";
import { type Redact, redactor } from "../core/redact.ts";
import { variablesOf } from "../core/settings/layers.ts";
import type { Tree } from "../core/settings/shape.ts";
import { SECOND } from "../core/time.ts";
import { type Bot, bundled, type PluginSet, resolveBot, SECRET_KEY } from "../host/bot.ts";
import { type Database, driverError, openDatabase } from "../store/database.ts";
import { readCurrentReleases } from "../store/installed-plugins.ts";
import { D1_VERSION } from "../store/migrations.ts";
import { type Known, readVersions, type Versions } from "../store/versions.ts";
import { knownRevision, withCurrentTools } from "./current-tools.ts";
import { type Env, system } from "./env.ts";
import { needsSupervisor, wakeSupervisor } from "./plugins/wake.ts";

const FRESH_FOR = 30 * SECOND;

// By `env`, since an isolate can outlive a change of variables.
const cache = new WeakMap<Env, { bot: Bot; checkedAt: number }>();

/** The bot as this isolate last saw it, however long ago. */
export function lastBot(env: Env): Bot | undefined {
  return cache.get(env)?.bot;
}

/** The plugins as this isolate last saw them. */
export function lastPlugins(env: Env): PluginSet {
  return lastBot(env)?.pluginSet ?? bundled;
}

/** For what outlives one version of the settings. */
export function latestRedact(env: Env): Redact {
  return (text) => lastBot(env)?.redact(text) ?? text;
}

/** The plugins that a version of the settings applies to. Every bot gets its plugins here. */
export async function pluginsUnder(env: Env, { version, layer }: Bot["saved"]): Promise<PluginSet> {
  // Installing saves a version. A bot that has lost its loader must still know the settings of its plugins.
  const isUnknown = (id: string): boolean => !bundled.all.plugins.some((plugin) => plugin.id === id);
  if (version === 0 || !(env.LOADER || Object.keys(layer.plugins ?? {}).some(isUnknown))) return bundled;
  const releases = await readCurrentReleases(openDatabase(env.DB));
  return releases.length > 0
    ? (await import("./installed/plugins.ts")).pluginsWith(env, releases, latestRedact(env))
    : bundled;
}

export async function botUnder(env: Env, saved: Bot["saved"]): Promise<Bot> {
  const plugins = await pluginsUnder(env, saved);
  if (plugins === bundled) return resolveBot(env, saved, plugins);
  return (await import("./installed/plugins.ts")).resolveWithInstalled(env, saved, plugins);
}

/** Until the settings are read, any variable may be a secret. */
export function logOf(env: Env): Log {
  const values = (): string[] => Object.values(env).filter((value) => typeof value === "string");
  return lastBot(env)?.log ?? createLog({ level: "info", format: "json", redact: redactor(values()) });
}

export async function openSaved(env: Env, sealed: string | null): Promise<Tree> {
  if (sealed === null) return {};
  try {
    return JSON.parse(await unseal(variablesOf(env)(SECRET_KEY) ?? "", sealed));
  } catch {
    // Serving without them could let in people whom they keep out.
    throw new SettingsError(`The saved settings were encrypted with another ${SECRET_KEY}.`, {
      fix: "Put that key back, or discard them with `nahida config rollback 0`.",
    });
  }
}

/** Runs a read, after the migrations if the database is new or behind. */
export async function readMigrated<Row extends Versions>(
  env: Env,
  read: (database: Database) => Promise<Row>,
): Promise<Row> {
  const database = openDatabase(env.DB);
  const row = await read(database).catch((error: unknown) => {
    if (!/no such (table|column)/.test(String(driverError(error)))) throw driverError(error);
  });
  if (row && row.schemaVersion >= D1_VERSION) return row;
  await system(env).migrate();
  return read(database);
}

/** Runs a read that also reports the settings' version, and returns the bot under that version. */
export async function readWithBot<Row extends Versions>(
  env: Env,
  read: (database: Database, known: Known) => Promise<Row>,
): Promise<{ bot: Bot; row: Row }> {
  const knownVersion = lastBot(env)?.saved.version ?? 0;
  const row = await readMigrated(env, (database) =>
    read(database, { knownVersion, knownRevision: knownRevision(env) }),
  );
  const version = row.settingsVersion;
  let bot = lastBot(env);
  // Another read may have brought this version, or a later one, meanwhile.
  const isCurrent =
    bot && (bot.saved.version === version || (version === knownVersion && version < bot.saved.version));
  if (!bot || !isCurrent) {
    const wasSupervised = bot && needsSupervisor(bot);
    bot = await botUnder(env, { version, layer: await openSaved(env, row.sealedSettings) });
    if (wasSupervised || needsSupervisor(bot)) wakeSupervisor(env, bot);
  }
  cache.set(env, { bot, checkedAt: Date.now() });
  return { bot: row.toolLists === undefined ? bot : await withCurrentTools(env, bot, row.toolLists), row };
}

export async function freshBot(env: Env): Promise<Bot> {
  return (await readWithBot(env, readVersions)).bot;
}

/** The bot with settings that are at most 30 s old or, while the database is down, the last ones seen. */
export async function recentBot(env: Env): Promise<Bot> {
  const cached = cache.get(env);
  if (!cached) return freshBot(env);
  if (Date.now() - cached.checkedAt < FRESH_FOR) return cached.bot;
  // Requests that arrive during the read go on with what there is.
  cached.checkedAt = Date.now();
  return freshBot(env).catch((error: unknown) => {
    cached.bot.log.warn("settings.unread", { error });
    return cached.bot;
  });
}
