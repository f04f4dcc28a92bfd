import type { Output } from "../../api/route.ts";
import * as routes from "../../api/routes/settings.ts";
import { maskSecrets } from "../../core/settings/secrets.ts";
import type { Tree } from "../../core/settings/shape.ts";
import { type AuditEntry, audit } from "../../durable/audit.ts";
import { freshBot, openSaved, readMigrated } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import { draftOf, draftPatch, SettingsConflict, saveDraft } from "../../durable/settings-changes.ts";
import type { Bot } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import { readSealed } from "../../store/settings.ts";
import { NOTHING_KNOWN, readVersions } from "../../store/versions.ts";
import { HttpError } from "../errors.ts";
import { ADMIN, handle } from "./handler.ts";
import { leavesOf } from "./settings-sources.ts";

function show({ settings, saved, pluginSet: { schema } }: Bot): Output<typeof routes.readSettings> {
  return {
    version: saved.version,
    settings: maskSecrets(schema, settings),
    saved: maskSecrets(schema, saved.layer),
  };
}

async function save(env: Env, next: Bot, detail: AuditEntry["detail"]): Promise<Bot> {
  const bot = await saveDraft(env, next).catch((error: unknown) => {
    throw error instanceof SettingsConflict
      ? new HttpError(409, "conflict", error.message, error.fix)
      : error;
  });
  await audit(env, { ...ADMIN, event: "settings.changed", subject: String(next.saved.version), detail });
  return bot;
}

export async function savePatch(env: Env, patch: Tree): Promise<Bot> {
  const { next } = await draftPatch(env, patch);
  // The values are left to the settings' history, which is encrypted.
  const paths = Array.from(leavesOf(patch).keys(), (key) => JSON.parse(key).join("."));
  return save(env, next, { paths: paths.join(", ") });
}

/** Saves an earlier version as the newest. Version 0 is the empty layer. */
async function restore(env: Env, version: number): Promise<Bot> {
  const { settingsVersion } = await readMigrated(env, (database) => readVersions(database, NOTHING_KNOWN));
  const sealed = version === 0 ? null : await readSealed(openDatabase(env.DB), version);
  if (sealed === undefined)
    throw new HttpError(404, "not_found", `The newest version is ${settingsVersion}.`);
  const next = await draftOf(env, { version: settingsVersion + 1, layer: await openSaved(env, sealed) });
  return save(env, next, { rolledBackTo: version });
}

export const SETTINGS = [
  handle(routes.readSettings, async (_, { env }) => show(await freshBot(env))),
  handle(routes.changeSettings, async (patch, { env }) => show(await savePatch(env, patch))),
  handle(routes.rollBackSettings, async ({ version }, { env }) => show(await restore(env, version))),
  handle(routes.discardSettings, async (_, { env }) => show(await restore(env, 0))),
];
