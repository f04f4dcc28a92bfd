import { explain, type Plugin, SettingsError } from "nahida-sdk";
import { deriveToken } from "../../core/keys.ts";
import type { Redact } from "../../core/redact.ts";
import { withTimeout } from "../../core/time.ts";
import { type Bot, bundled, type PluginSet, pluginSetOf, resolveBot } from "../../host/bot.ts";
import { type Consultation, consultation } from "../../host/installed/answers.ts";
import type { Declaration } from "../../host/installed/declaration.ts";
import { type Isolate, invoke } from "../../host/installed/isolate.ts";
import { pluginOf } from "../../host/installed/plugin.ts";
import { configOf } from "../../host/plugin-context.ts";
import { digests } from "../../host/registry.ts";
import { driverError, openDatabase } from "../../store/database.ts";
import { type Release, readCode, saveConsultation } from "../../store/installed-plugins.ts";
import type { Env } from "../env.ts";
import { isolateOf, NO_LOADER } from "./loader.ts";

const CONSULT_SECONDS = 5;
const KEPT_CONSULTATIONS = 8;

interface Installed {
  plugin: Plugin;
  release: Release;
  isolate: Isolate;
  needsConsulting: boolean;
  /** By the JSON of a config: that in force, and those of drafts. */
  said: Map<string, Consultation>;
}

const known = new WeakMap<Env, { installed: Installed[]; set: PluginSet }>();
const members = new WeakMap<PluginSet, Installed[]>();

export const declarationOf = (release: Release): Declaration => JSON.parse(release.declaration);
const keyOf = (config: unknown): string => JSON.stringify(config ?? null);

function installedOf(env: Env, release: Release, redact: Redact): Installed {
  const declaration = declarationOf(release);
  const { manifest, config, channels, tools } = declaration;
  const { digest } = release;
  const isolate = isolateOf(
    env,
    { id: manifest.id, digest },
    {
      readCode: () => readCode(openDatabase(env.DB), env.BLOBS, digest),
      redact,
    },
  );
  const said = new Map<string, Consultation>();
  const plugin = pluginOf(declaration, isolate, (given) => said.get(keyOf(given)));
  digests.set(plugin, digest);
  return {
    ...{ plugin, release, isolate, said },
    needsConsulting: Boolean(config) || channels.length > 0 || tools.some((tool) => tool.isConfigured),
  };
}

/** The bundled plugins, then these. No isolate is started for it. */
export function pluginsWith(env: Env, releases: Release[], redact: Redact): PluginSet {
  const last = known.get(env);
  const installed = releases.map((release) => {
    const same = last?.installed.find((one) => one.release.digest === release.digest);
    return same ? Object.assign(same, { release }) : installedOf(env, release, redact);
  });
  if (last?.installed.length === installed.length && installed.every((one, at) => one === last.installed[at]))
    return last.set;
  const set = pluginSetOf([...bundled.loaded, ...installed].map(({ plugin }) => plugin));
  known.set(env, { installed, set });
  members.set(set, installed);
  return set;
}

/** It asks the isolate once for each config, in the whole bot. One that does not answer counts as configured. */
async function consult(env: Env, bot: Bot, { plugin, release, isolate }: Installed): Promise<Consultation> {
  const config = configOf(bot, plugin);
  const consultedFor = await deriveToken(bot.secretKey, `consulted:${keyOf(config)}`);
  if (release.consultation && release.consultedFor === consultedFor) return JSON.parse(release.consultation);
  if (!env.LOADER) return { tools: [], channels: [] };
  const said = await withTimeout(CONSULT_SECONDS, undefined, (signal) =>
    invoke(isolate, { handler: "consult", args: [], context: { config, signal } }, consultation),
  ).catch((error: unknown) => {
    if (error instanceof SettingsError)
      return { tools: [], channels: [], problem: bot.redact(error.message) };
    bot.log.warn("plugin.unconsulted", { plugin: plugin.id, error: explain(error) });
    return { tools: [], channels: [] };
  });
  await saveConsultation(openDatabase(env.DB), release.digest, {
    consultedFor,
    consultation: JSON.stringify(said),
    // It only spares other isolates the question, and the bot must serve while D1 takes no writes.
  }).catch((error: unknown) =>
    bot.log.warn("consultation.unsaved", { plugin: plugin.id, error: driverError(error) }),
  );
  return said;
}

/**
 * As `resolveBot`. Hooks such as `isConfigured` have to answer at once, which an isolate cannot, so they are
 * asked here, for the config that the settings give.
 */
export async function resolveWithInstalled(env: Env, saved: Bot["saved"], set: PluginSet): Promise<Bot> {
  const first = resolveBot(env, saved, set);
  const configFaults: string[] = [];
  let hasLearnt = false;
  // One after another, since a request may have only four isolates at work.
  for (const one of members.get(set) ?? []) {
    const { plugin, said, needsConsulting } = one;
    const status = first.plugins.find((status) => status.plugin === plugin);
    if (!needsConsulting || status?.fault || status?.state === "disabled") continue;
    const key = keyOf(configOf(first, plugin));
    hasLearnt ||= !said.has(key);
    const answer = said.get(key) ?? (await consult(env, first, one));
    said.delete(key);
    said.set(key, answer);
    for (const old of [...said.keys()].slice(0, -KEPT_CONSULTATIONS)) said.delete(old);
    if (answer.problem) configFaults.push(`The plugin ${plugin.id} refuses its settings. ${answer.problem}`);
  }
  const bot = hasLearnt ? resolveBot(env, saved, set) : first;
  return {
    ...bot,
    configFaults,
    problems: [...bot.problems, ...configFaults, ...(env.LOADER ? [] : [NO_LOADER])],
  };
}
