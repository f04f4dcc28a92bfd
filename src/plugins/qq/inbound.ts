import type { InboundContext, IncomingMessage } from "nahida-sdk";
import type * as z from "zod";
import type { SharedConfig } from "./config.ts";
import { type Pending, quoteOf } from "./expand.ts";
import { chatOf, type Peer, type Protocol, type QqMessage } from "./protocol.ts";
import { attachmentsOf, forwardIdsOf, type Segment, textOf } from "./segments.ts";

const MAX_ATTACHMENTS = 30;
const MAX_FORWARDS = 10;

/** What `forwardedFrom` says until the authors are known. It makes the host treat the text as outside text. */
function originOf(segments: Segment[]): string | undefined {
  if (segments.some(({ type }) => type === "forward")) return "a chat history";
  return segments.some((segment) => segment.type === "label" && segment.isCard) ? "a shared card" : undefined;
}

/** Drops the mentions that only say who is spoken to. QQ puts one of the quoted author before each reply. */
function withoutAddress(segments: Segment[], addressees: number[]): Segment[] {
  const start = segments.findIndex((segment) => {
    if (segment.type === "mention") return !addressees.includes(segment.userId);
    return segment.type === "text" ? segment.text.trim() !== "" : segment.type !== "reply";
  });
  return start === -1 ? segments : segments.slice(start);
}

/** The message as far as the event itself tells it. The rest is left to `expand`. */
export function incomingOf(channel: string, message: QqMessage): IncomingMessage {
  const { self, peer, segments } = message;
  const reply = segments.find((segment) => segment.type === "reply");
  const quoted = reply?.quoted;
  const author = Number(quoted?.sender.id);
  const isQuoteKnown = quoted !== undefined && quoted.segments.length > 0;
  const pending: Pending = {
    self,
    peer,
    quoteId: isQuoteKnown ? undefined : reply?.id,
    forwards: forwardIdsOf(segments).slice(0, MAX_FORWARDS),
    quotedForwards: forwardIdsOf(quoted?.segments ?? []).slice(0, MAX_FORWARDS),
  };
  const isWhole =
    pending.quoteId === undefined && pending.forwards.length + pending.quotedForwards.length === 0;
  const isMentioned = segments.some((segment) => segment.type === "mention" && segment.userId === self);
  return {
    type: "message",
    key: `${self}:${message.key}`,
    chat: chatOf(channel, peer),
    sender: message.sender,
    messageId: message.id,
    sequence: message.sequence,
    sentAt: message.time * 1000,
    text: textOf(withoutAddress(segments, [self, author]), self),
    addressed: peer.scene !== "group" || isMentioned || author === self,
    quote: quoted && quoteOf(quoted, self),
    forwardedFrom: originOf(segments),
    attachments: attachmentsOf([...segments, ...(quoted?.segments ?? [])]).slice(0, MAX_ATTACHMENTS),
    unexpanded: isWhole ? undefined : JSON.stringify(pending),
  };
}

function isAllowed({ scene, id }: Peer, config: SharedConfig): boolean {
  const allowed = scene === "group" ? config.allowedGroups : config.allowedFriends;
  return allowed.length === 0 || allowed.includes(id);
}

/** Why no session should get this message, if there is a reason. */
export function reasonToIgnore(message: QqMessage, config: SharedConfig): string | undefined {
  if (message.sender.id === String(message.self)) return "It is the bot's own message.";
  if (!isAllowed(message.peer, config)) return "The chat is not in allowedFriends or allowedGroups.";
  return message.segments.length === 0 ? "It is empty." : undefined;
}

/** The id of a quoted message whose author neither the event nor QQ's automatic mention gives away. */
function anonymousQuote({ segments }: QqMessage): string | undefined {
  const [first, second] = segments;
  return first?.type === "reply" && !first.quoted && second?.type !== "mention" ? first.id : undefined;
}

export async function receiveMessage<Config extends SharedConfig>(
  protocol: Protocol<Config>,
  message: QqMessage,
  context: InboundContext<Config>,
): Promise<void> {
  const incoming = incomingOf(protocol.id, message);
  const { key, chat } = incoming;
  const reason = reasonToIgnore(message, context.config);
  if (reason) return context.log.info("update.ignored", { key, chat: chat.id, reason });
  await context.receive(incoming);

  // It is stored first, since the server never retries. If it proves to be a reply to the bot, it is revised.
  const quoteId = incoming.addressed ? undefined : anonymousQuote(message);
  if (quoteId === undefined) return;
  const quoted = await protocol
    .message(message.peer, quoteId, context)
    .catch((error: unknown) => context.log.warn("qq.quote_unavailable", { key, error }));
  if (quoted?.sender.id !== String(message.self)) return;
  await context.receive({ ...incoming, key: `${key}:addressed`, edited: true, addressed: true });
}

/** Tells the group's session when it is the bot that has joined or left. */
export async function receiveMembership(
  channel: string,
  change: { type: "joined" | "left"; self: number; group: number; user: number },
  context: InboundContext<SharedConfig>,
): Promise<void> {
  const peer = { scene: "group", id: change.group } as const;
  if (change.user !== change.self || !isAllowed(peer, context.config)) return;
  await context.receive({ type: change.type, chat: chatOf(channel, peer) });
}

/** An event that does not fit is logged by the names of its fields, and dropped: no retry would mend it. */
export function readEvent<Event>(
  schema: z.ZodType<Event>,
  json: unknown,
  { log }: InboundContext<SharedConfig>,
): Event | undefined {
  const { data, error } = schema.safeParse(json);
  const fields = error?.issues.slice(0, 5).map((issue) => issue.path.join(".") || "event");
  if (fields)
    log.warn("update.unreadable", { reason: "It is not JSON, or fields are missing or wrong.", fields });
  return data;
}
