import { version } from "nahida:project";
import { type Finding, SettingsError } from "nahida-sdk";
import * as routes from "../../api/routes/doctor.ts";
import { ellipsize } from "../../core/clip.ts";
import { redactor } from "../../core/redact.ts";
import { freshBot } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import type { Bot } from "../../host/bot.ts";
import { configuredChannels } from "../../host/channels.ts";
import { failed } from "../doctor/findings.ts";
import { anonymizer, settingsForReport } from "../doctor/report.ts";
import { checkChannel, checkModels, checkNodes } from "../doctor/services.ts";
import { checkAccess, checkPlugins, checkSettings } from "../doctor/settings.ts";
import { checkBindings, checkStorage } from "../doctor/storage.ts";
import { handle } from "./handler.ts";

const LEVELS = ["error", "warning", "ok"];
const MAX_TEXT = 1000;

type Checks = [area: string, check: () => Finding[] | Promise<Finding[]>][];
interface Asked {
  origin: string | undefined;
  callModels: boolean;
  isNamed: boolean;
}

/** Without its bindings or its settings there is no bot to check further. */
async function checksFor(env: Env, asked: Asked): Promise<{ bot?: Bot; checks: Checks }> {
  const unbound = checkBindings(env);
  if (unbound.length > 0) return { checks: [["storage", () => unbound]] };
  const storage: Checks = [["storage", () => checkStorage(env)]];
  let bot: Bot;
  try {
    bot = await freshBot(env);
  } catch (thrown) {
    const code = thrown instanceof SettingsError ? "settings_invalid" : "settings_unread";
    const finding = failed(code, thrown, "Put that right. Until then the bot serves nobody.");
    return { checks: [["settings", () => [finding]], ...storage] };
  }
  const channels: Checks = configuredChannels(bot).map((owned) => [
    owned.plugin.id,
    () => checkChannel(env, bot, owned, asked),
  ]);
  return {
    bot,
    checks: [
      ["settings", () => checkSettings(env, bot)],
      ...storage,
      ["models", () => checkModels(env, bot, asked.callModels)],
      ...channels,
      ["access", () => checkAccess(env, bot)],
      ["nodes", () => checkNodes(env)],
      ["plugins", () => checkPlugins(env, bot)],
    ],
  };
}

const doctor = handle(routes.runDoctor, async ({ url, callModels, report }, { env, origin: own }) => {
  const address = url?.replace(/\/+$/, "") ?? own;
  const origin = address.startsWith("https:") ? address : undefined;
  const { bot, checks } = await checksFor(env, { origin, callModels, isNamed: !report });
  const found = await Promise.all(
    checks.map(async ([area, check]) => {
      const findings = await Promise.resolve()
        .then(check)
        .catch((thrown: unknown) => [
          failed("check_failed", thrown, "Try again, and read `nahida logs`.", "The check failed: "),
        ]);
      return findings.map((finding) => ({ area, ...finding }));
    }),
  );

  // Until the settings are read, any variable may be a secret.
  const redact = bot?.redact ?? redactor(Object.values(env).filter((value) => typeof value === "string"));
  const hide = report ? anonymizer(bot, address) : (text: string) => text;
  const clean = (text: string): string => hide(ellipsize(redact(text), MAX_TEXT));
  const findings = found
    .flat()
    .map((one) => ({
      ...one,
      message: clean(one.message),
      fix: one.level === "ok" ? undefined : clean(one.fix),
    }))
    .sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  return { version, at: Date.now(), findings, settings: report && bot ? settingsForReport(bot) : undefined };
});

export const DOCTOR = [doctor];
