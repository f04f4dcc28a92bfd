import type { IncomingMessage, Trigger } from "nahida-sdk";
import type { Settings } from "../../../core/settings/schema.ts";

const patterns = new WeakMap<Settings, RegExp>();

/** A Latin name must be a whole word, and not part of an address. Chinese has no spaces to ask for. */
function namePattern(settings: Settings): RegExp {
  const names = [settings.name, ...settings.groups.names].map((name) => {
    const literal = name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    return `${/^\w/.test(name) ? "(?<![\\w/.-])" : ""}${literal}${/\w$/.test(name) ? "(?![\\w-]|[./]\\w)" : ""}`;
  });
  const pattern = new RegExp(names.join("|"), "i");
  patterns.set(settings, pattern);
  return pattern;
}

/** Why a group's message does not wake the bot, or `undefined` if it does. Commands always do. */
export function reasonToSleep(
  message: IncomingMessage,
  trigger: Trigger,
  settings: Settings,
): string | undefined {
  if (trigger === "command") return "This group's trigger is command, and it is not one.";
  if (trigger === "always" || message.addressed) return undefined;
  const isNamed =
    message.forwardedFrom === undefined &&
    (patterns.get(settings) ?? namePattern(settings)).test(message.text);
  return isNamed ? undefined : "It does not mention the bot, name it or reply to it.";
}
