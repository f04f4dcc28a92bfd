import { type Caller, type Chat, hasRole, type Reply, type Role } from "./chat.ts";
import type { CallContext } from "./context.ts";
import type { Language } from "./texts.ts";

export interface CommandSummary {
  name: string;
  description: string;
}

export interface CommandContext<Config = unknown> extends CallContext<Config> {
  /** What starts a command on this channel, usually `/`. */
  prefix: string;
  /** The identity of the person whose message the command replies to. */
  repliedTo?: string;
  /** The commands that the caller may use here, described in their language. */
  commands(): Promise<CommandSummary[]>;
}

/** A string is Markdown. `undefined` sends nothing. */
export type CommandResult = string | Reply | undefined;

/** Something that a person asks for by name. It never involves the model unless it calls one. */
export interface Command<Config = unknown> {
  /** 1 to 32 of `a-z`, `0-9` and `_`. */
  name: string;
  aliases?: string[];
  description: string | Record<Language, string>;
  /** The least role that may use it. Defaults to `owner`. */
  role?: Role;
  /** The least role that may use it in a group, where that differs. `admin`: the group's own, or an owner. */
  groupRole?: Role | "admin";
  /** Put it in the channel's command menu, which is best kept short. */
  menu?: boolean;
  /** Its arguments go to the model as a message. `run` is called only when there are none. */
  prompts?: boolean;
  /** Run at once instead of waiting in line behind the session's run. */
  immediate?: boolean;
  /** Whether running it twice is harmless. Only then is it run again after a reset. */
  retrySafe?: boolean;
  /** Overrides the `commands.timeoutSeconds` setting. */
  timeoutSeconds?: number;
  /** `args` is the trimmed text after the name. */
  run(args: string, context: CommandContext<Config>): CommandResult | Promise<CommandResult>;
}

/** @example leastRole(command, "group") // "admin" */
export function leastRole(command: Command, kind: Chat["kind"]): Role | "admin" {
  return (kind === "group" ? command.groupRole : undefined) ?? command.role ?? "owner";
}

type Rights = Pick<Caller, "role" | "isGroupAdmin">;

/** @example mayUse(command, chat.kind, caller) */
export function mayUse(
  command: Command,
  kind: Chat["kind"],
  { role, isGroupAdmin = false }: Rights,
): boolean {
  const least = leastRole(command, kind);
  return least === "admin" ? isGroupAdmin || role === "owner" : hasRole(role, least);
}

/** @example summaryOf(command, "zh") */
export function summaryOf({ name, description }: Command, language: Language): CommandSummary {
  return { name, description: typeof description === "string" ? description : description[language] };
}
