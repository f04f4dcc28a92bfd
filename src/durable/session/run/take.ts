import type { IncomingMessage } from "nahida-sdk";
import type { UserEntry } from "../../../agent/entries.ts";
import { fingerprint } from "../../../agent/frame.ts";
import { frameMessage, frameNote } from "../../../agent/framing.ts";
import { forHistory } from "../media/archive.ts";
import { receiveAttachments } from "../media/attachments.ts";
import { recalledEntry } from "../memory/recall.ts";
import type { NoteItem, OutcomeItem } from "../storage/inbox.ts";
import { recordNote } from "../work/notes.ts";
import type { LiveRun } from "./live-run.ts";
import { callApproved, collectPolled } from "./tool-calls.ts";

/** Someone who never stops writing still gets an answer. */
const MAX_AT_ONCE = 50;

const EXPAND_SECONDS = 30;

/** A message whose quotes cannot be fetched goes on with their placeholders. */
async function expanded(
  { session, standing, signal, log }: LiveRun,
  message: IncomingMessage,
): Promise<IncomingMessage> {
  try {
    const whole = await session.callChannel(
      standing.bot,
      { seconds: EXPAND_SECONDS, signal },
      (channel, chat, context) => channel.expand?.({ ...message, chat }, context),
    );
    return whole ?? message;
  } catch (error) {
    signal.throwIfAborted();
    log.warn("message.unexpanded", { error });
    return message;
  }
}

async function messageEntry(run: LiveRun, given: IncomingMessage): Promise<UserEntry> {
  const { session, standing, signal } = run;
  const { bot, caller } = standing;
  // Saves the run first, so that a file which resets the object is given up like any other cause.
  if (given.unexpanded !== undefined || given.attachments?.length) run.commit(() => undefined);
  const message = given.unexpanded === undefined ? given : await expanded(run, given);
  const { attachments = [], quote, forwardedFrom } = message;
  // One's own message can be a forward or a card, so any quote but of the bot counts.
  if (forwardedFrom !== undefined || quote?.sender) session.taint();
  session.emit(bot, "message.received", { message, caller });

  const text = await forHistory(session, bot, frameMessage(message, caller, session.timeZone(bot)));
  if (attachments.length === 0) return { type: "user", text };
  const { images, notes } = await receiveAttachments(session, standing, attachments, signal);
  return { type: "user", text: [text, ...notes].join("\n"), images };
}

/** What was said since the model last looked goes before the message that it is to answer. */
function takeAsides(run: LiveRun): void {
  const { session, standing } = run;
  const { bot } = standing;
  const text = session.asides.unread(bot.settings.groups.contextMessages, session.timeZone(bot));
  if (text) run.append({ type: "user", text }, () => session.asides.markRead());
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
    case "ready": {
      const { text, isError } = await collectPolled(run, tool, outcome.ticket);
      return note(isError ? "has failed:" : "has ended with this result:", text);
    }
    case "finished":
      // Nothing vouches for the result of a tool that has gone since.
      run.session.taint((run.standing.bot.tools.get(tool)?.item ?? { untrusted: true }).untrusted ?? false);
      return note(
        "has ended with this result:",
        await forHistory(run.session, run.standing.bot, outcome.result),
      );
    case "denied":
      return note("was denied by an owner, and did not run.");
    case "unanswered":
      return note("expired before an owner decided, and did not run.");
    case "timed out":
      return note("timed out. Its outcome is unknown.");
  }
}

async function entryOf(run: LiveRun, item: IncomingMessage | OutcomeItem | NoteItem): Promise<UserEntry> {
  if (item.type === "message") return messageEntry(run, item);
  if (item.type === "outcome") return outcomeEntry(run, item);
  const { session, standing } = run;
  if (item.tainted) session.taint();
  // A task is read whole, and has a limit of its own.
  return {
    type: "user",
    text: session.state.child ? item.text : await forHistory(session, standing.bot, item.text),
  };
}

/**
 * Moves what is for this run from the inbox to the history: the item that started it, and any messages or
 * sub-agents' results of the same person that directly follow. Nobody else's words ever run with this person's rights.
 */
export async function takeItems(run: LiveRun): Promise<void> {
  const { session } = run;
  const { inbox } = session;
  for (let taken = 0; taken < MAX_AT_ONCE; taken++) {
    const trigger = inbox.find(run.state.trigger);
    const row = trigger ?? inbox.head("queue");
    if (!row || row.item.type === "command") return;
    const { item } = row;
    const isTheirs = item.sender.id === run.state.sender.id;
    if (item.type === "note" && !item.answers && !trigger && isTheirs) {
      run.commit(() => {
        recordNote(session, item);
        inbox.remove(row);
      });
      continue;
    }
    const joins = isTheirs && (item.type === "message" || (item.type === "note" && item.task !== undefined));
    if (!trigger && !(joins && row.readyAt <= Date.now() && !session.state.gap)) return;

    // From here on the item is the run's, and neither an edit nor more of an album changes it.
    run.state.trigger = row.seq;
    if (item.type === "message") takeAsides(run);
    const recalled = trigger && recalledEntry(session, run.standing);
    if (recalled) run.append(recalled);
    const entry = await entryOf(run, item);
    run.append(entry, () => {
      inbox.remove(row);
      Object.assign(run.state, { trigger: undefined, messageId: item.messageId, started: [] });
      if (item.type === "message") session.state.unattended = undefined;
      if (item.type === "note" && item.isRelayed)
        session.state.unattended = { ...session.state.unattended, isRelayed: true };
      if (item.type === "message" && item.messageId) {
        session.state.lastMessage = { id: item.messageId, fingerprint: fingerprint(item.text) };
      }
    });
  }
}
