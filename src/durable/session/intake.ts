import { type ChannelEvent, NahidaError, type Sender } from "nahida-sdk";
import { languageOf } from "../../core/texts.ts";
import type { Bot } from "../../host/bot.ts";
import { commandLineOf, findCommand } from "../../host/command-line.ts";
import type { InboxItem, Lane } from "./inbox.ts";
import { firstSight } from "./seen.ts";
import type { Session } from "./session.ts";
import type { Standing } from "./standing.ts";

/** In each lane. Past it the delivery fails, and the platform keeps the event and tries again. */
const MAX_WAITING = 200;

/** One of the bot's keys that someone pastes into the chat is never stored. */
function withoutSecrets(event: ChannelEvent, { redact }: Bot): ChannelEvent {
  if (event.type === "command") return { ...event, line: redact(event.line) };
  const { text, quote } = event;
  return { ...event, text: redact(text), quote: quote && { ...quote, text: redact(quote.text) } };
}

function route(event: ChannelEvent, { settings }: Bot): { lane: Lane; item: InboxItem } {
  const line = commandLineOf(event, settings);
  if (line === undefined && event.type === "message") return { lane: "queue", item: event };
  const item: InboxItem = {
    type: "command",
    sender: event.sender,
    messageId: event.messageId,
    line: line ?? "",
  };
  const command = findCommand(item.line, settings).command?.item;
  return { lane: !command || command.immediate ? "now" : "queue", item };
}

/** Inside a commit. Notices come with no sender, and are written in this language. */
export function rememberLanguage({ chat, state }: Session, tag: Sender["language"]): void {
  if (chat.kind === "private") state.appLanguage = languageOf(tag) ?? state.appLanguage;
}

/** Stores an event, unless it has been seen, and starts the work on it. */
export function accept(
  session: Session,
  event: ChannelEvent,
  bot: Bot,
  standing: Standing | undefined,
): void {
  const { lane, item } = route(withoutSecrets(event, bot), bot);
  if (session.inbox.size(lane) >= MAX_WAITING)
    throw new NahidaError(`${MAX_WAITING} events are waiting already.`);
  session.watchdog.enter();
  session.commit(() => {
    if (!firstSight(session.store, `event:${event.key}`))
      return session.log.info("event.repeated", { key: event.key });
    rememberLanguage(session, event.sender.language);
    session.inbox.add(lane, item);
  }, standing);
}
