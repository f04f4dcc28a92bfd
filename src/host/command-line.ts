import type { ChannelEvent, Chat, Command, Role } from "nahida-sdk";
import type { Settings } from "../core/settings/schema.ts";
import { registry } from "./bot.ts";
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

export function findCommand(line: string, { commands }: Settings): CommandCall {
  const name = NAME.exec(line)?.[0] ?? "";
  const key = name.toLowerCase();
  const alias = Object.entries(commands.aliases).find(([from]) => from.toLowerCase() === key)?.[1];
  return {
    name,
    args: line.slice(name.length).trim(),
    command: registry.commands.get(key) ?? registry.commands.get(alias ?? ""),
  };
}

export function leastRole(command: Command, chat: Chat): Role {
  return (chat.kind === "group" ? command.groupRole : undefined) ?? command.role ?? "owner";
}
