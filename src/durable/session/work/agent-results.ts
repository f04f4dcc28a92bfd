import { escapeMarkdown, type Sender } from "nahida-sdk";
import { frameNote } from "../../../agent/framing.ts";
import type { Bot } from "../../../host/bot.ts";
import type { Session } from "../session.ts";
import type { InboxRow } from "../storage/inbox.ts";
import { firstSight } from "../storage/seen.ts";
import { isFailure, type TaskResult } from "./orders.ts";
import type { Task } from "./tasks.ts";

// How a sub-agent's result reaches its parent's model: once, as a note. All of it belongs inside a commit.

/** A run has ended to wait for these sub-agents. Their results are held back until the wait is over. */
export interface Yielded {
  numbers: number[];
  all: boolean;
  until?: number;
  sender: Sender;
  messageId?: string;
}

/** What the model reads of a result, under a line that says how the sub-agent ended. */
export function resultText(number: number, { status, text }: TaskResult): string {
  if (status === "done") return frameNote(`Sub-agent ${number} has finished, with this result:`, text);
  if (status === "quiet") return frameNote(`Sub-agent ${number} has finished, with nothing to report.`);
  const how = status === "timed out" ? "has timed out" : "has failed";
  return frameNote(`Sub-agent ${number} ${how}, and what it had done by then is unknown.`, text || undefined);
}

/** The note with a sub-agent's result, while it waits in the inbox and no run has begun on it. */
export function queuedResult({ inbox, state }: Session, number: number): InboxRow | undefined {
  return inbox
    .rows("queue")
    .find(({ item, seq }) => item.type === "note" && item.task === number && seq !== state.run?.trigger);
}

function release(session: Session, task: Task, answers: boolean): void {
  const { number, sender, messageId, result } = task;
  if (!result) return;
  session.tasks.save({ ...task, isHeld: undefined });
  const note = { sender, messageId, answers, task: number, tainted: result.tainted };
  session.inbox.add("queue", { ...note, type: "note", text: resultText(number, result) });
}

/** `dropped`: nobody waits any more, so what was held is recorded and starts no run. */
export function endYield(session: Session, why: "met" | "late" | "dropped"): void {
  const { yielded } = session.state;
  if (!yielded) return;
  session.state.yielded = undefined;
  const awaited = yielded.numbers.flatMap((number) => session.tasks.get(number) ?? []);
  for (const task of awaited) if (task.isHeld) release(session, task, why !== "dropped");
  const running = awaited.filter((task) => task.status === "running").map((task) => task.number);
  if (why !== "late" || running.length === 0) return;
  const text = frameNote(
    `Your wait is over. These sub-agents go on, and will still report: ${running.join(", ")}.`,
  );
  const { sender, messageId } = yielded;
  session.inbox.add("queue", { type: "note", sender, messageId, text, tainted: false, answers: true });
}

/** Ends the wait if it has what it was for, or if that can no longer come. */
export function checkYield(session: Session): void {
  const { yielded } = session.state;
  if (!yielded) return;
  const awaited = yielded.numbers.flatMap((number) => session.tasks.get(number) ?? []);
  const hasOne = !yielded.all && awaited.some((task) => task.isHeld);
  if (hasOne || awaited.every((task) => task.status !== "running")) endYield(session, "met");
}

export function agentEnded(session: Session, bot: Bot, ended: Task, result: TaskResult): void {
  const task = { ...ended, result };
  const { number, label, sender, messageId } = task;
  // The model may fail for the same cause, or keep it to itself.
  if (result.status === "capped") {
    const isFirst = firstSight(session.store, `agents-capped:${task.run}`);
    if (isFirst)
      session.outbox.say({ markdown: session.texts(bot, sender).agentsCapped(result.text) }, messageId);
  } else if (isFailure(result.status)) {
    const text = session.texts(bot, sender);
    const tell = result.status === "timed out" ? text.agentTimedOut : text.agentFailed;
    session.outbox.say({ markdown: tell(number, escapeMarkdown(label)) }, messageId);
  }
  if (session.state.yielded?.numbers.includes(number)) session.tasks.save({ ...task, isHeld: true });
  else release(session, task, result.status !== "quiet");
  checkYield(session);
}

/** Stops the sub-agents that `isMeant` picks. Their results that still wait are recorded, and start no run. */
export function stopAgents(session: Session, isMeant: (task: Task) => boolean): number {
  const { inbox, tasks, state } = session;
  const meant = tasks.all().filter((task) => !task.job && isMeant(task));
  const running = meant.filter((task) => task.status === "running");
  for (const task of running) tasks.stop(task);
  if (state.yielded?.numbers.every((number) => meant.some((task) => task.number === number)))
    endYield(session, "dropped");
  for (const { number } of meant) {
    const row = queuedResult(session, number);
    if (row?.item.type === "note") inbox.change(row, { item: { ...row.item, answers: false } });
  }
  checkYield(session);
  return running.length;
}
