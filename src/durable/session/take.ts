import type { IncomingMessage } from "nahida-sdk";
import type { UserEntry } from "../../agent/entries.ts";
import { frameMessage, frameNote } from "../../agent/framing.ts";
import { registry } from "../../host/bot.ts";
import { forHistory } from "./archive.ts";
import { receiveImages } from "./images.ts";
import type { OutcomeItem } from "./inbox.ts";
import type { LiveRun } from "./run.ts";
import { callApproved } from "./tool-calls.ts";

/** Someone who never stops writing still gets an answer. */
const MAX_AT_ONCE = 50;

async function messageEntry(run: LiveRun, message: IncomingMessage): Promise<UserEntry> {
  const { session, standing } = run;
  const { attachments = [], quote, forwardedFrom } = message;
  if (forwardedFrom !== undefined || (quote?.sender && quote.sender.id !== message.sender.id))
    session.state.tainted = true;
  session.emit(standing.bot, "message.received", { message, caller: standing.caller });

  const text = await forHistory(
    session,
    frameMessage(message, standing.caller, session.timeZone(standing.bot)),
  );
  if (attachments.length === 0) return { type: "user", text };
  // Saves the run, so that an image which resets the object is given up like any other cause.
  run.commit(() => undefined);
  const { images, notes } = await receiveImages(session, standing, attachments, run.signal);
  return { type: "user", text: [text, ...notes].join("\n"), images };
}

async function outcomeEntry(run: LiveRun, { code, tool, outcome }: OutcomeItem): Promise<UserEntry> {
  const note = (how: string, body?: string): UserEntry => ({
    type: "user",
    text: frameNote(`The pending call ${code} of ${tool} ${how}`, body),
  });
  switch (outcome.status) {
    case "approved": {
      const { text, isError } = await callApproved(run, tool, outcome.arguments);
      return note(`was approved, and ${isError ? "failed" : "gave this result"}:`, text);
    }
    case "finished":
      if (registry.tools.get(tool)?.item.untrusted) run.session.state.tainted = true;
      return note("has ended with this result:", await forHistory(run.session, outcome.result));
    case "denied":
      return note("was denied by an owner, and did not run.");
    case "unanswered":
      return note("expired before an owner decided, and did not run.");
    case "timed out":
      return note("timed out. Its outcome is unknown.");
  }
}

/**
 * Moves what is for this run from the inbox to the history: the item that started it, and any messages of
 * the same person that directly follow. Nobody else's words ever run with this person's rights.
 */
export async function takeItems(run: LiveRun): Promise<void> {
  const { inbox } = run.session;
  for (let taken = 0; taken < MAX_AT_ONCE; taken++) {
    const row = inbox.head("queue");
    const item = row?.item;
    if (!row || !item || item.type === "command") return;
    if (!run.state.untaken && (item.type !== "message" || item.sender.id !== run.state.sender.id)) return;
    const entry = item.type === "message" ? await messageEntry(run, item) : await outcomeEntry(run, item);
    run.append(entry, () => {
      inbox.remove(row);
      Object.assign(run.state, { untaken: false, messageId: item.messageId, started: [] });
    });
  }
}
