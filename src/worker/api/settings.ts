import * as z from "zod";
import { maskSecrets } from "../../core/settings/secrets.ts";
import type { Tree } from "../../core/settings/shape.ts";
import { freshBot, openSaved, readMigrated } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import { draftOf, draftPatch, SettingsConflict, saveDraft } from "../../durable/settings-changes.ts";
import { type Bot, schema } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import { readSealed } from "../../store/settings.ts";
import { NOTHING_KNOWN, readVersions } from "../../store/versions.ts";
import { HttpError } from "../errors.ts";
import { route } from "./route.ts";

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

function save(env: Env, next: Bot): Promise<Bot> {
  return saveDraft(env, next).catch((error: unknown) => {
    throw error instanceof SettingsConflict
      ? new HttpError(409, "conflict", error.message, error.fix)
      : error;
  });
}

export async function savePatch(env: Env, patch: Tree): Promise<Bot> {
  return save(env, (await draftPatch(env, patch)).next);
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
  return save(env, draftOf(env, { version: settingsVersion + 1, layer: await openSaved(env, sealed) }));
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
