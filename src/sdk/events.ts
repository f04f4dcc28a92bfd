import type { Caller, Chat, IncomingMessage, Part } from "./chat.ts";
import type { PluginContext } from "./context.ts";
import type { TaskRecord } from "./tasks.ts";

export type RunOutcome = "answered" | "quiet" | "stopped" | "failed";

/** What the bot announces, by name. Only `message.sending` waits for its listeners. */
export interface BotEvents {
  "message.received": { message: IncomingMessage; caller: Caller };
  /** A whole reply, before it is split. */
  "message.sending": { chat: Chat; markdown: string };
  "message.sent": { chat: Chat; part: Part };
  "run.started": { chat: Chat; run: string; caller: Caller };
  "run.finished": { chat: Chat; run: string; outcome: RunOutcome; steps: number; ms: number };
  /** A sub-agent or a job's run has been queued, has started or has ended. */
  "task.changed": { chat: Chat; task: TaskRecord };
  "tool.finished": { chat: Chat; run: string; tool: string; ok: boolean; ms: number };
  "plugin.enabled": { plugin: string };
  "plugin.disabled": { plugin: string };
  "plugin.failed": { plugin: string; reason: string };
}

export const EVENT_NAMES = [
  "message.received",
  "message.sending",
  "message.sent",
  "run.started",
  "run.finished",
  "task.changed",
  "tool.finished",
  "plugin.enabled",
  "plugin.disabled",
  "plugin.failed",
] as const satisfies (keyof BotEvents)[];

/** From an `ordered` listener of `message.sending`: other text, or why nothing is to be sent. */
export type Verdict = { markdown: string } | { veto: string };

type Heard<Name> = Name extends "message.sending" ? Verdict | undefined : unknown;

/** One that throws or runs out of time changes nothing, and stops no other. */
export type Listener<Name extends keyof BotEvents = keyof BotEvents, Config = unknown> = (
  event: BotEvents[Name],
  context: PluginContext<Config>,
) => Heard<Name> | Promise<Heard<Name>> | Promise<void>;

export interface ListenerOptions {
  /**
   * The `ordered` listeners run first, one after another. Then the `parallel` ones run side by side.
   * Defaults to `ordered` for `message.sending`, and else to `parallel`.
   */
  phase?: "ordered" | "parallel";
  /** The lowest starts first. Defaults to 0. */
  priority?: number;
  /** Defaults to 5. 30 at most. */
  timeoutSeconds?: number;
}
