import {
  type Caller,
  type ChannelEvent,
  type Chat,
  type Command,
  type CommandSummary,
  type Language,
  mayUse,
  type Role,
  summaryOf,
} from "nahida-sdk";
import type { Settings } from "../core/settings/schema.ts";
import type { Bot } from "./bot.ts";
import type { Owned } from "./registry.ts";

// A path such as /etc/hosts is not a command, and neither is a prefix with a space after it.
const NAME = /^[\p{L}\p{N}_]{1,32}(?=\s|$)/u;

export function prefixOf(settings: Settings, channel: string): string {
  return settings.commands.prefixes[channel] ?? "/";
}

/** The command in an event, without its prefix. Forwarded text is someone else's, and never a command. */
export function commandLineOf(event: ChannelEvent, settings: Settings): string | undefined {
  if (event.type === "command") return event.line;
  const prefix = prefixOf(settings, event.chat.channel);
  const text = event.text.trim();
  // Chinese keyboards give the full-width form of a prefix.
  const isPrefixed = text.slice(0, prefix.length).normalize("NFKC") === prefix.normalize("NFKC");
  const line = text.slice(prefix.length);
  return isPrefixed && event.forwardedFrom === undefined && NAME.test(line) ? line : undefined;
}

export interface CommandCall {
  /** As it was typed. */
  name: string;
  args: string;
  command: Owned<Command> | undefined;
}

export function findCommand(line: string, { settings: { commands }, registry }: Bot): CommandCall {
  const name = NAME.exec(line)?.[0] ?? "";
  const key = name.toLowerCase();
  const alias = Object.entries(commands.aliases).find(([from]) => from.toLowerCase() === key)?.[1];
  return {
    name,
    args: line.slice(name.length).trim(),
    command: registry.commands.get(key) ?? registry.commands.get(alias ?? ""),
  };
}

export function usableCommands(
  { registry }: Bot,
  kind: Chat["kind"],
  rights: Pick<Caller, "role" | "isGroupAdmin">,
): Command[] {
  const commands = new Set([...registry.commands.values()].map(({ item }) => item));
  return [...commands].filter((command) => mayUse(command, kind, rights));
}

/** A channel's menu sends `/name`, so a channel with another prefix gets an empty one. */
export function menuOf(
  bot: Bot,
  { channel, kind }: Omit<Chat, "id">,
  role: Role,
  language: Language,
): CommandSummary[] {
  const offered = prefixOf(bot.settings, channel) === "/" ? usableCommands(bot, kind, { role }) : [];
  return offered.filter((command) => command.menu).map((command) => summaryOf(command, language));
}
