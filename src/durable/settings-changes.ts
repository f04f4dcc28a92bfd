import { InputError, NahidaError, SettingsError } from "nahida-sdk";
import { seal } from "../core/keys.ts";
import { suggestion } from "../core/nearest.ts";
import { merge } from "../core/settings/layers.ts";
import { orphansIn } from "../core/settings/plugin-configs.ts";
import { dropPlaceholders } from "../core/settings/secrets.ts";
import { fieldsOf, type Tree } from "../core/settings/shape.ts";
import type { Bot } from "../host/bot.ts";
import { openDatabase } from "../store/database.ts";
import { insertSettings } from "../store/settings.ts";
import { NOTHING_KNOWN, readVersions } from "../store/versions.ts";
import { botUnder, freshBot, openSaved, pluginsUnder, readMigrated } from "./current-bot.ts";
import { askForLists } from "./current-tools.ts";
import type { Env } from "./env.ts";

/** It is read and checked within a Worker's 10 ms. */
const MAX_SAVED = 100_000;

export class SettingsConflict extends NahidaError {
  override name = "SettingsConflict";
}

async function tryResolve(env: Env, saved: Bot["saved"]): Promise<Bot | SettingsError> {
  try {
    return await botUnder(env, saved);
  } catch (error) {
    if (error instanceof SettingsError) return error;
    throw error;
  }
}

/** The bot as it would be under this saved layer. Throws an `InputError` if it could not serve. */
export async function draftOf(env: Env, saved: Bot["saved"]): Promise<Bot> {
  const next = await tryResolve(env, saved);
  if (next instanceof SettingsError) throw new InputError(next.message, { fix: "Nothing was saved." });
  if (JSON.stringify(saved.layer).length > MAX_SAVED)
    throw new InputError(`Saved settings may have ${MAX_SAVED} characters at most.`);
  return next;
}

/** Reads past the cache and the checks, so that a change can mend settings that no longer serve. */
export async function draftPatch(env: Env, patch: Tree): Promise<{ before: Bot | SettingsError; next: Bot }> {
  const { settingsVersion: version, sealedSettings } = await readMigrated(env, (database) =>
    readVersions(database, NOTHING_KNOWN),
  );
  const layer = await openSaved(env, sealedSettings);
  const before = await tryResolve(env, { version, layer });
  const { schema } = await pluginsUnder(env, { version, layer });
  const [stray] = orphansIn(schema, merge({}, patch));
  if (stray !== undefined) {
    const meant = suggestion(stray, Object.keys(fieldsOf(fieldsOf(schema).plugins ?? schema)));
    throw new InputError(`plugins.${stray}: no plugin with that id has settings.${meant}`, {
      fix: "Nothing was saved.",
    });
  }
  const next = await draftOf(env, {
    version: version + 1,
    layer: merge(layer, dropPlaceholders(schema, patch)),
  });
  if (!(before instanceof SettingsError)) {
    const faultsOf = ({ models, configFaults = [] }: Bot): string[] => [...models.problems, ...configFaults];
    const added = faultsOf(next).filter((problem) => !faultsOf(before).includes(problem));
    if (added.length > 0) throw new InputError(next.redact(added.join("\n")), { fix: "Nothing was saved." });
  }
  return { before, next };
}

/** `insert` may write more along with the settings. */
export async function saveDraft(env: Env, next: Bot, insert = insertSettings): Promise<Bot> {
  const { version, layer } = next.saved;
  if (!(await insert(openDatabase(env.DB), version, await seal(next.secretKey, JSON.stringify(layer))))) {
    throw new SettingsConflict("Another change was saved at the same moment.", {
      fix: "Send this one again.",
    });
  }
  next.log.info("settings.saved", { version });
  askForLists(env, next);
  return freshBot(env);
}
