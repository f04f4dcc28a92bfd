import { type Caller, type Chat, hasRole, InputError, PermissionDenied, type Tool } from "nahida-sdk";
import { ellipsize } from "../core/clip.ts";
import { suggestion } from "../core/nearest.ts";
import { type Bot, toolboxOf } from "./bot.ts";
import { configOf } from "./plugin-context.ts";
import { Toolbox } from "./toolbox.ts";

const TOOLBOXES_KEPT = 16;

type Hook = "canSpawn" | "canReadSession" | "canSendSession";
type Question = { caller: Caller; session: string; task?: string; target?: string };

function answerOf<Answer>(bot: Bot, plugin: string, refusal: Answer, ask: () => Answer): Answer {
  try {
    return ask();
  } catch (error) {
    bot.log.warn("policy.failed", { plugin, error });
    return refusal;
  }
}

/** Whether every plugin's hook agrees. */
export function passesPolicy(
  bot: Bot,
  hook: Hook,
  { caller, session, task = "", target = "" }: Question,
): boolean {
  return bot.registry.policies.every(({ plugin, item }) =>
    answerOf(
      bot,
      plugin.id,
      false,
      () => item[hook]?.({ caller, session, task, target }, configOf(bot, plugin)) ?? true,
    ),
  );
}

export function requirePolicy(bot: Bot, hook: Hook, question: Question): void {
  if (!passesPolicy(bot, hook, question))
    throw new PermissionDenied("This bot's policy does not allow that.");
}

function inheritanceOf({ inherited, role = "owner" }: Tool): NonNullable<Tool["inherited"]> {
  return inherited ?? (role === "owner" ? "if named" : "always");
}

/** The names of the tools that a child session gets. `strictly` throws for a name that cannot be honoured. */
export function childTools(
  bot: Bot,
  { caller, chat, session }: { caller: Caller; chat: Chat; session: string },
  { only, without = [], strictly }: { only?: string[]; without?: string[]; strictly?: boolean },
): string[] {
  const usable = [...bot.tools.values()]
    .map(({ item }) => item)
    .filter(
      (tool) => hasRole(caller.role, tool.role ?? "owner") && (tool.channels?.includes(chat.channel) ?? true),
    );
  const passable = usable.filter((tool) => inheritanceOf(tool) !== "never");
  const names = passable.map((tool) => tool.name);
  const wrong = only?.find((name) => !names.includes(name)) ?? without.find((name) => !bot.tools.has(name));
  if (strictly && wrong !== undefined)
    throw new InputError(
      `${ellipsize(wrong, 64)} is no tool that you can pass on.${suggestion(wrong, names)}`,
    );
  let tools = passable
    .filter(
      (tool) =>
        (only?.length ? only.includes(tool.name) : inheritanceOf(tool) === "always") &&
        !without.includes(tool.name),
    )
    .map((tool) => tool.name);
  for (const { plugin, item } of bot.registry.policies) {
    const asked = { caller, session, tools: [...tools] };
    const kept = answerOf(
      bot,
      plugin.id,
      [],
      () => item.filterToolsForChild?.(asked, configOf(bot, plugin)) ?? tools,
    );
    tools = tools.filter((name) => kept.includes(name));
  }
  return tools;
}

// Most children have the same tools, and writing their schemas is slow.
const narrowed = new WeakMap<Bot, Map<string, Toolbox>>();

/** The tools of a chat or, with `names`, of a child session. */
export function toolboxFor(bot: Bot, channel: string, names: string[] | undefined): Toolbox {
  if (!names) return toolboxOf(bot, channel);
  const known = narrowed.get(bot) ?? new Map<string, Toolbox>();
  const key = `${channel} ${names}`;
  const toolbox =
    known.get(key) ?? new Toolbox(new Map([...bot.tools].filter(([name]) => names.includes(name))), channel);
  if (known.size >= TOOLBOXES_KEPT) known.clear();
  narrowed.set(bot, known.set(key, toolbox));
  return toolbox;
}
