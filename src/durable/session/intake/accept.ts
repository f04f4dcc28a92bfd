import {
  type ChannelEvent,
  escapeMarkdown,
  type IncomingMessage,
  NahidaError,
  type Sender,
} from "nahida-sdk";
import { fingerprint } from "../../../agent/frame.ts";
import { languageOf, type Texts } from "../../../core/texts.ts";
import { MINUTE } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { commandLineOf, findCommand, prefixOf } from "../../../host/command-line.ts";
import { pausedSince } from "../run/throttles.ts";
import type { Session } from "../session.ts";
import type { Standing } from "../standing.ts";
import { highestSequence } from "../storage/asides.ts";
import type { InboxItem, InboxRow, Lane } from "../storage/inbox.ts";
import { firstSight, wasSeen } from "../storage/seen.ts";
import { reasonToSleep } from "./triggers.ts";

/** In each lane. Past it the delivery fails, and the platform keeps the event and tries again. */
const MAX_WAITING = 200;
/** An album has no count and no end mark. Its parts follow each other within this long. */
const ALBUM_WAIT = 1000;
/** Of one sender in a group. */
const MAX_QUEUED_COMMANDS = 2;
const BUSY_NOTICE_EVERY = 10 * MINUTE;

/** What becomes of an event. One that is ignored stays as context if it is an `aside`. */
type Fate =
  | { add: InboxItem; lane: Lane }
  | { amend: InboxRow; to: IncomingMessage }
  | { ignored: string; aside?: IncomingMessage; notice?: { key: string; markdown: string } };

/** One of the bot's keys that someone pastes into the chat is never stored. */
function withoutSecrets(event: ChannelEvent, { redact }: Bot): ChannelEvent {
  if (event.type === "command") return { ...event, line: redact(event.line) };
  const { text, quote } = event;
  return { ...event, text: redact(text), quote: quote && { ...quote, text: redact(quote.text) } };
}

/** An edit of a message that still waits, or one more part of its album. */
function amendment({ inbox, state }: Session, message: IncomingMessage): Fate | undefined {
  const { album, edited, messageId, sender } = message;
  if (!album && !edited) return undefined;
  for (const row of inbox.rows("queue")) {
    const { item } = row;
    if (item.type !== "message" || item.sender.id !== sender.id || row.seq === state.run?.trigger) continue;
    if (edited && item.messageId === messageId) return { amend: row, to: { ...item, text: message.text } };
    if (edited || item.album !== album) continue;
    const text = message.text === item.text ? item.text : `${item.text}\n${message.text}`;
    return {
      amend: row,
      to: { ...item, text, attachments: [...(item.attachments ?? []), ...(message.attachments ?? [])] },
    };
  }
  return undefined;
}

/** Only an edit of the latest question, or one that now addresses the bot, is worth a new answer. */
function reasonToSkipEdit(
  { state, store, inbox, asides }: Session,
  message: IncomingMessage,
): Fate | undefined {
  const asAside = { ignored: "It is an edit of an earlier message.", aside: message };
  // An album's text is that of all its parts, so no edit of one can be compared with it.
  if (message.album) return asAside;
  const taking = inbox.find(state.run?.trigger)?.item;
  const last =
    taking?.type === "message"
      ? { id: taking.messageId, fingerprint: fingerprint(taking.text) }
      : state.lastMessage;
  if (last && last.id === message.messageId) {
    return last.fingerprint === fingerprint(message.text)
      ? { ignored: "The edit leaves its words as they were." }
      : undefined;
  }
  const original = asides.messages().find((aside) => aside.messageId === message.messageId && !aside.edited);
  return original && !wasSeen(store, `edit:${message.messageId}`) ? undefined : asAside;
}

function busy(text: Texts): Fate & { ignored: string } {
  const notice = { key: `busy:${Math.floor(Date.now() / BUSY_NOTICE_EVERY)}`, markdown: text.busy };
  return { ignored: "Too many messages are waiting.", notice };
}

/** The limits that keep one group from holding the bot, or another bot from talking to it for ever. */
function reasonToHoldBack(
  session: Session,
  message: IncomingMessage,
  { bot, caller }: Standing,
): Fate | undefined {
  if (!caller || caller.role === "owner") return undefined;
  const text = session.texts(bot, message.sender);
  const since = pausedSince(session, bot, caller);
  if (since !== undefined) {
    const notice = {
      key: `paused:${caller.identity}:${since}`,
      markdown: text.paused(escapeMarkdown(caller.name)),
    };
    return { ignored: "The sender keeps answering at once, as a bot would.", aside: message, notice };
  }
  const waiting = session.inbox.rows("queue").length + session.outbox.unsent();
  return waiting < bot.settings.groups.maxWaiting ? undefined : { ...busy(text), aside: message };
}

/** Commands cost no tokens, but each writes rows and takes a turn at the channel's pace. */
function reasonToRefuseCommand(
  session: Session,
  { bot, caller, sender }: Standing,
  lane: Lane,
): Fate | undefined {
  if (!caller || caller.role === "owner") return undefined;
  const ahead = lane === "queue" ? session.inbox.rows(lane) : [];
  const queued = ahead.filter(({ item }) => item.type === "command" && item.sender.id === sender.id);
  const isCrowded =
    session.chat.kind === "group" &&
    (session.outbox.unsent() >= bot.settings.groups.maxWaiting || queued.length >= MAX_QUEUED_COMMANDS);
  return isCrowded || !session.commandRate.take(caller.identity)
    ? busy(session.texts(bot, sender))
    : undefined;
}

function fateOf(session: Session, event: ChannelEvent, bot: Bot, standing: Standing | undefined): Fate {
  const { settings } = bot;
  const { sender, messageId } = event;
  let message = event.type === "message" ? event : undefined;
  if (sender.isBot) return { ignored: "It is from a bot.", aside: message };

  const line = commandLineOf(event, settings);
  const call = line === undefined ? undefined : findCommand(line, bot);
  const command = call?.command?.item;
  const prompt = command?.prompts && call?.args;
  if (message && prompt) {
    message = { ...message, text: prompt };
  } else if (!message || line !== undefined) {
    if (message?.edited) return { ignored: "It is an edit of a command." };
    if (message && !command && !message.addressed)
      return { ignored: "It is a command for another bot, most likely.", aside: message };
    const add = {
      type: "command",
      sender,
      messageId,
      line: line ?? "",
      repliedTo: message?.quote?.sender?.id,
    } as const;
    const lane = !command || command.immediate ? "now" : "queue";
    return (standing && reasonToRefuseCommand(session, standing, lane)) ?? { add, lane };
  }

  const early =
    amendment(session, message) ?? (message.edited ? reasonToSkipEdit(session, message) : undefined);
  if (early) return early;
  if (session.chat.kind === "private" || !standing) return { add: message, lane: "queue" };
  const asleep = prompt ? undefined : reasonToSleep(message, standing.group.trigger, settings);
  if (asleep) return { ignored: asleep, aside: message };
  return reasonToHoldBack(session, message, standing) ?? { add: message, lane: "queue" };
}

/** Notes the numbers that a message has skipped, so that they are fetched before it is answered. */
function noteGap(session: Session, sequence: number): void {
  const { state } = session;
  const highest = highestSequence(session);
  if (highest === 0 || sequence <= highest + 1 || !session.channel.item.backfill) return;
  state.gap = { after: state.gap?.after ?? highest, before: sequence };
}

/** A request that was turned away must not pass for a gap, and be served once its sender is let in. */
export function skipRefused(session: Session, event: ChannelEvent, { settings }: Bot): void {
  if (event.type !== "message" || event.sequence === undefined) return;
  if (reasonToSleep(event, "mention", settings) && commandLineOf(event, settings) === undefined) return;
  const { sequence } = event;
  session.commit(() => {
    noteGap(session, sequence);
    session.state.sequence = Math.max(sequence, session.state.sequence ?? 0);
  });
}

/** Inside a commit. Notices come with no sender, and are written in this language. */
export function rememberLanguage({ chat, state }: Session, tag: Sender["language"]): void {
  if (chat.kind === "private") state.appLanguage = languageOf(tag) ?? state.appLanguage;
}

/** Stores an event, unless it has been seen, and starts the work on it. `standing` is absent while D1 is down. */
export function accept(
  session: Session,
  event: ChannelEvent,
  bot: Bot,
  standing: Standing | undefined,
): void {
  const { store, inbox, asides } = session;
  const { key, sender } = event;
  if (wasSeen(store, `event:${key}`) || asides.messages().some((aside) => aside.key === key)) {
    session.log.info("event.ignored", { key, reason: "It has been delivered before." });
    return;
  }
  const clean = withoutSecrets(event, bot);
  const fate = fateOf(session, clean, bot, standing);
  if ("add" in fate && inbox.rows(fate.lane).length >= MAX_WAITING)
    throw new NahidaError(`${MAX_WAITING} events are waiting already.`);
  if ("ignored" in fate) session.log.info("event.ignored", { key, reason: fate.ignored });

  const { sequence, album, edited } = event.type === "message" ? event : {};
  session.commit(() => {
    const { state } = session;
    state.hasLeft = undefined;
    if (sequence !== undefined) noteGap(session, sequence);
    if ("ignored" in fate) {
      const { aside, notice } = fate;
      if (aside && standing?.caller) asides.add(aside, standing.caller);
      if (notice && firstSight(store, notice.key)) session.outbox.say(notice, event.messageId);
      return;
    }
    firstSight(store, `event:${key}`);
    session.feed?.received(clean, prefixOf(bot.settings, session.chat.channel));
    if (edited) firstSight(store, `edit:${event.messageId}`);
    rememberLanguage(session, sender.language);
    if (session.chat.kind === "private") Object.assign(state, { peer: sender, isErased: undefined });
    if (sequence !== undefined) state.sequence = Math.max(sequence, state.sequence ?? 0);
    const readyAt = album ? Date.now() + ALBUM_WAIT : 0;
    // An owner's /stop waits for nobody else's commands.
    const urgency = standing?.caller?.role === "owner" ? 0 : 1;
    if ("add" in fate)
      inbox.add(fate.lane, fate.add, { place: fate.lane === "now" ? urgency : sequence, readyAt });
    else inbox.change(fate.amend, { item: fate.to, readyAt });
  }, standing);
}
