import type { Caller, Chat, IncomingMessage, Part } from "./chat.ts";
import type { TaskRecord } from "./tasks.ts";

export type RunOutcome = "answered" | "quiet" | "stopped" | "failed";

/** What a session announces, by name. Listeners watch; they cannot hold up or change a run. */
export interface BotEvents {
  "message.received": { message: IncomingMessage; caller: Caller };
  "message.sent": { chat: Chat; part: Part };
  "run.started": { chat: Chat; run: string; caller: Caller };
  "run.finished": { chat: Chat; run: string; outcome: RunOutcome; steps: number; ms: number };
  /** A sub-agent or a job's run has been queued, has started or has ended. */
  "task.changed": { chat: Chat; task: TaskRecord };
  "tool.finished": { chat: Chat; run: string; tool: string; ok: boolean; ms: number };
}
