import type { TaskKind } from "nahida-sdk";
import { localTime, MINUTE } from "../core/time.ts";
import type { Row } from "./entries.ts";
import { frameNote } from "./framing.ts";
import { ANNOUNCE_SKIP, HEARTBEAT_OK, NO_REPLY } from "./reply-signals.ts";

// What a child session's model is told, which is all that it knows.

const MAX_FORKED = 24_000;

const UNATTENDED =
  "Nobody can answer a question of yours. Only your last message is passed on, so make it stand alone.";

/** The section of the system prompt that says what it is there for. */
export const PURPOSES: Partial<Record<TaskKind, string>> = {
  agent:
    "You are a sub-agent: the chat's main assistant has given you one task, and gets your result. " +
    `${UNATTENDED} If there is nothing worth reporting, answer ${ANNOUNCE_SKIP} alone.`,
  prompt:
    `You are running a scheduled job, and your answer is sent to the chat. ${UNATTENDED} ` +
    `If the job calls for no message this time, answer ${NO_REPLY} alone.`,
  heartbeat:
    `You are going through the owner's checklist, as you do at intervals. ${UNATTENDED} ` +
    `If nothing needs their attention, answer ${HEARTBEAT_OK} alone. Otherwise write a short alert without that word.`,
};

function timeOf(at: number, timeZone: string): string {
  return `${localTime(at, timeZone)} ${timeZone}`;
}

/** The end of a conversation, as text. */
export function forkOf(rows: Row[], summary: string | undefined): string {
  const lines = rows.flatMap(({ entry }) => (entry.text ? [`${entry.type}: ${entry.text}`] : []));
  return [...(summary ? [`summary: ${summary}`] : []), ...lines]
    .join("\n\n")
    .slice(-MAX_FORKED)
    .toWellFormed();
}

export function agentBrief(
  brief: { task: string; instructions?: string; fork?: string },
  timeZone: string,
): string {
  const { task, instructions, fork } = brief;
  return [
    fork && frameNote("The end of the main conversation, as context only:", fork),
    instructions && frameNote("How to work:", instructions),
    frameNote(`It is ${timeOf(Date.now(), timeZone)}. Your task:`, task),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function jobBrief(
  job: { kind: TaskKind; text: string; dueAt: number; now: number; alerts?: { at: number; text: string }[] },
  timeZone: string,
): string {
  const { kind, text, dueAt, now, alerts = [] } = job;
  const late = now - dueAt > MINUTE ? ` This was due at ${timeOf(dueAt, timeZone)}.` : "";
  return [
    ...alerts.map((alert) =>
      frameNote(
        `At ${timeOf(alert.at, timeZone)} you sent this alert. Repeat none of it unless it has changed:`,
        alert.text,
      ),
    ),
    frameNote(
      `It is ${timeOf(now, timeZone)}.${late} ${kind === "heartbeat" ? "The checklist" : "The job"}:`,
      text,
    ),
  ].join("\n\n");
}

/** Whether a checklist holds more than headings, comments, rules and empty or ticked items. */
export function hasItems(checklist: string): boolean {
  return checklist
    .replace(/<!--.*?(-->|$)/gs, "")
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .some(
      (line) => !/^(#+(\s|$)|[-*+] *\[x\])/i.test(line) && /[\p{L}\p{N}]/u.test(line.replace(/^\d+[.)]/, "")),
    );
}
