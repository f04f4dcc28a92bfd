import { InputError, SettingsError } from "nahida-sdk";
import * as z from "zod";
import { seal } from "../../core/keys.ts";
import { merge } from "../../core/settings/layers.ts";
import { dropPlaceholders, maskSecrets } from "../../core/settings/secrets.ts";
import type { Tree } from "../../core/settings/shape.ts";
import { freshBot, openSaved, readMigrated } from "../../durable/current-bot.ts";
import { askForLists } from "../../durable/current-tools.ts";
import type { Env } from "../../durable/env.ts";
import { type Bot, resolveBot, schema } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import { insertSettings, readSealed } from "../../store/settings.ts";
import { NOTHING_KNOWN, readVersions } from "../../store/versions.ts";
import { HttpError } from "../errors.ts";
import { route } from "./route.ts";

/** It is read and checked within a Worker's 10 ms. */
const MAX_SAVED = 100_000;

export const tree = z.record(z.string(), z.unknown());

const shown = z.object({
  version: z.int(),
  settings: tree.describe("What is in force. Secrets are masked."),
  saved: tree.describe("The layer that was saved through the API."),
});

function show({ settings, saved }: Bot): z.infer<typeof shown> {
  return {
    version: saved.version,
    settings: maskSecrets(schema, settings),
    saved: maskSecrets(schema, saved.layer),
  };
}

function tryResolve(env: Env, saved: Bot["saved"]): Bot | SettingsError {
  try {
    return resolveBot(env, saved);
  } catch (error) {
    if (error instanceof SettingsError) return error;
    throw error;
  }
}

async function save(env: Env, next: Bot | SettingsError): Promise<Bot> {
  if (next instanceof SettingsError) throw new InputError(next.message, { fix: "Nothing was saved." });
  const json = JSON.stringify(next.saved.layer);
  if (json.length > MAX_SAVED)
    throw new InputError(`Saved settings may have ${MAX_SAVED} characters at most.`);
  if (!(await insertSettings(openDatabase(env.DB), next.saved.version, await seal(next.secretKey, json)))) {
    throw new HttpError(
      409,
      "conflict",
      "Another change was saved at the same moment.",
      "Send this one again.",
    );
  }
  next.log.info("settings.saved", { version: next.saved.version });
  askForLists(env, next);
  return freshBot(env);
}

/** Reads past the cache and the checks, so that a change can mend settings that no longer serve. */
export async function savePatch(env: Env, patch: Tree): Promise<Bot> {
  const { settingsVersion: version, sealedSettings } = await readMigrated(env, (database) =>
    readVersions(database, NOTHING_KNOWN),
  );
  const layer = await openSaved(env, sealedSettings);
  const before = tryResolve(env, { version, layer });
  const next = tryResolve(env, {
    version: version + 1,
    layer: merge(layer, dropPlaceholders(schema, patch)),
  });
  if (!(before instanceof SettingsError || next instanceof SettingsError)) {
    const added = next.models.problems.filter((problem) => !before.models.problems.includes(problem));
    if (added.length > 0) throw new InputError(next.redact(added.join("\n")), { fix: "Nothing was saved." });
  }
  return save(env, next);
}

export const readSettings = route({
  method: "get",
  path: "/settings",
  summary: "Read the settings",
  output: shown,
  handle: async (_, { env }) => show(await freshBot(env)),
});

export const changeSettings = route({
  method: "patch",
  path: "/settings",
  summary: "Change settings with a JSON merge patch. A masked secret stays as it is, and null removes a key",
  input: tree,
  output: shown,
  handle: async (patch, { env }) => show(await savePatch(env, patch)),
});

/** Saves an earlier version as the newest. Version 0 is the empty layer. */
async function restore(env: Env, version: number): Promise<Bot> {
  const { settingsVersion } = await readMigrated(env, (database) => readVersions(database, NOTHING_KNOWN));
  const sealed = version === 0 ? null : await readSealed(openDatabase(env.DB), version);
  if (sealed === undefined)
    throw new HttpError(404, "not_found", `The newest version is ${settingsVersion}.`);
  return save(env, tryResolve(env, { version: settingsVersion + 1, layer: await openSaved(env, sealed) }));
}

export const rollBackSettings = route({
  method: "post",
  path: "/settings/rollback",
  summary: "Return the saved layer to an earlier version",
  input: z.strictObject({ version: z.int().min(0) }),
  output: shown,
  handle: async ({ version }, { env }) => show(await restore(env, version)),
});

export const discardSettings = route({
  method: "delete",
  path: "/settings",
  summary: "Discard the saved layer, which leaves nahida.yaml and the variables",
  output: shown,
  handle: async (_, { env }) => show(await restore(env, 0)),
});
