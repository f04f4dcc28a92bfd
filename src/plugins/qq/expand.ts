import type { IncomingMessage, PluginContext } from "nahida-sdk";
import type { SharedConfig } from "./config.ts";
import { ForwardReader } from "./forwards.ts";
import type { Peer, Protocol } from "./protocol.ts";
import { attachmentsOf, forwardIdsOf, type Post, textOf } from "./segments.ts";

const MAX_QUOTE = 8000;
const UNAVAILABLE = "[the quoted message is unavailable]";

/** What is stored in `IncomingMessage.unexpanded`. It holds ids, and none of the message's words. */
export interface Pending {
  self: number;
  peer: Peer;
  quoteId?: string;
  forwards: string[];
  quotedForwards: string[];
}

export function quoteOf({ sender, segments }: Post, self: number): NonNullable<IncomingMessage["quote"]> {
  return {
    sender: sender.id === String(self) ? undefined : sender,
    text: textOf(segments, self).slice(0, MAX_QUOTE).toWellFormed() || UNAVAILABLE,
  };
}

/** Fetches the quoted message and any merged forwards. What cannot be had is said in its place. */
export async function expand<Config extends SharedConfig>(
  protocol: Protocol<Config>,
  { unexpanded, ...message }: IncomingMessage,
  context: PluginContext<Config>,
): Promise<IncomingMessage> {
  if (unexpanded === undefined) return message;
  const pending: Pending = JSON.parse(unexpanded);
  const { self } = pending;
  const forwards = new ForwardReader(protocol, self, context);
  const attachments = [...(message.attachments ?? [])];
  let { quote } = message;
  let { quotedForwards } = pending;

  if (pending.quoteId !== undefined) {
    try {
      const quoted = await protocol.message(pending.peer, pending.quoteId, context);
      quote = quoteOf(quoted, self);
      quotedForwards = forwardIdsOf(quoted.segments);
      attachments.push(...attachmentsOf(quoted.segments));
    } catch (error) {
      context.log.warn("qq.quote_unavailable", { key: message.key, error });
      quote ??= { sender: { id: "unknown", name: "unknown" }, text: UNAVAILABLE };
    }
  }

  const text = await forwards.after(message.text, pending.forwards);
  if (quote) quote = { ...quote, text: await forwards.after(quote.text, quotedForwards) };
  const authors = [...forwards.authors].join(", ");
  const quotedOrigin = quotedForwards.length > 0 ? "the chat history that it quotes" : undefined;
  return {
    ...message,
    text,
    quote,
    forwardedFrom: (pending.forwards.length > 0 && authors) || (message.forwardedFrom ?? quotedOrigin),
    attachments: [...attachments, ...forwards.images],
  };
}
