import type { Chat, Pace, Part } from "nahida-sdk";
import { type Context, callChat, isRefusal } from "./api.ts";
import type { Config } from "./config.ts";
import { toHtml, toPlainText } from "./html.ts";
import { mutePlainText, muteRichText } from "./mentions.ts";
import { type Body, clearAway, createMessage, editMessage, isGone } from "./messages.ts";

const BURST = 3;

/** The 400s that are about the chat, so that plain text would fare no better. */
const CHAT_UNAVAILABLE =
  /chat not found|thread not found|upgraded to a supergroup|not enough rights|no rights|TOPIC_(?:CLOSED|DELETED)|PEER_ID_INVALID|CHAT_(?:WRITE_FORBIDDEN|RESTRICTED)/i;

export function pace(chat: Chat, config: Config): Pace {
  if (chat.kind === "private") return { burst: BURST, intervalMs: 60_000 / config.privateMessagesPerMinute };
  // A group's limit holds for any minute, so the burst comes out of it.
  const burst = Math.min(BURST, Math.ceil(config.groupMessagesPerMinute / 2));
  return { burst, intervalMs: Math.ceil(60_000 / Math.max(config.groupMessagesPerMinute - burst, 1)) };
}

function isAboutMessage(error: unknown): boolean {
  return isRefusal(error, 400) && !isRefusal(error, 400, CHAT_UNAVAILABLE);
}

/** A part as HTML, or as it stands if it has no styles. */
export function bodyOf(chat: Chat, part: Part): { text: string; parse_mode?: "HTML" } {
  const rich = chat.kind === "group" ? muteRichText(part) : part;
  return rich.spans.length > 0 ? { text: toHtml(rich), parse_mode: "HTML" } : { text: rich.text };
}

/** Writes a part with its formatting, and once more as plain text if that is refused. */
async function withPlainFallback(
  chat: Chat,
  part: Part,
  context: Context,
  write: (body: Body) => Promise<unknown>,
): Promise<void> {
  const body = bodyOf(chat, part);
  try {
    await write(body);
  } catch (error) {
    if (!body.parse_mode || !isAboutMessage(error) || isGone(error)) throw error;
    context.log.warn("telegram.formatting_refused", { error });
    const text = toPlainText(part);
    await write({ text: chat.kind === "group" ? mutePlainText(text) : text });
  }
}

export async function send(chat: Chat, part: Part, context: Context): Promise<undefined> {
  const { replaces } = part;
  if (replaces) {
    try {
      await withPlainFallback(chat, part, context, (body) =>
        editMessage(chat, replaces, body, part, context),
      );
      return;
    } catch (error) {
      if (!isAboutMessage(error)) throw error;
      await clearAway(chat, replaces, context);
    }
  }
  await withPlainFallback(chat, part, context, (body) => createMessage(chat, body, part, context));
}

export async function typing(chat: Chat, context: Context): Promise<void> {
  await callChat(chat, context, (api, place) => api.sendChatAction({ ...place, action: "typing" }));
}
