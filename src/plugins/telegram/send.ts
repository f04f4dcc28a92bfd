import type { Button, Chat, Pace, Part } from "nahida-sdk";
import { type Context, callApi, TelegramRefusal } from "./api.ts";
import type { Config } from "./config.ts";
import { toHtml, toPlainText } from "./html.ts";
import { mutePlainText, muteRichText } from "./mentions.ts";

const BURST = 3;
const MAX_CALLBACK_BYTES = 64;

/** The 400s that are about the chat, so that plain text would fare no better. */
const CHAT_UNAVAILABLE =
  /chat not found|thread not found|upgraded to a supergroup|not enough rights|no rights|TOPIC_(?:CLOSED|DELETED)|PEER_ID_INVALID|CHAT_(?:WRITE_FORBIDDEN|RESTRICTED)/i;

export function pace(chat: Chat, config: Config): Pace {
  if (chat.kind === "private") return { burst: BURST, intervalMs: 60_000 / config.privateMessagesPerMinute };
  // A group's limit holds for any minute, so the burst comes out of it.
  const burst = Math.min(BURST, Math.ceil(config.groupMessagesPerMinute / 2));
  return { burst, intervalMs: Math.ceil(60_000 / Math.max(config.groupMessagesPerMinute - burst, 1)) };
}

function destination(chat: Chat): { chat_id: number | string; message_thread_id?: number } {
  return {
    chat_id: /^-?\d+$/.test(chat.id) ? Number(chat.id) : chat.id,
    message_thread_id: chat.topic === undefined ? undefined : Number(chat.topic),
  };
}

function keyboard(buttons: Button[][], context: Context) {
  // One bad button would fail the whole message, whose text stands without it.
  const fits = ({ label, command }: Button): boolean => {
    const bytes = new TextEncoder().encode(command).length;
    if (label.trim() !== "" && bytes > 0 && bytes <= MAX_CALLBACK_BYTES) return true;
    context.log.warn("telegram.button_dropped", {
      reason: "It needs a label and a command of 1 to 64 bytes.",
    });
    return false;
  };
  const rows = buttons
    .map((row) => row.filter(fits).map((button) => ({ text: button.label, callback_data: button.command })))
    .filter((row) => row.length > 0);
  return rows.length > 0 ? { inline_keyboard: rows } : undefined;
}

export async function send(chat: Chat, part: Part, context: Context): Promise<void> {
  const message = {
    ...destination(chat),
    // A preview would have Telegram fetch an address that the model chose.
    link_preview_options: { is_disabled: true },
    reply_parameters: part.replyTo
      ? { message_id: Number(part.replyTo), allow_sending_without_reply: true }
      : undefined,
    reply_markup: part.buttons && keyboard(part.buttons, context),
  };
  const inGroup = chat.kind === "group";
  const rich = inGroup ? muteRichText(part) : part;
  if (rich.spans.length > 0) {
    try {
      await callApi(context, (api) =>
        api.sendMessage({ ...message, text: toHtml(rich), parse_mode: "HTML" }),
      );
      return;
    } catch (error) {
      const mayBeMarkup =
        error instanceof TelegramRefusal && error.code === 400 && !CHAT_UNAVAILABLE.test(error.description);
      if (!mayBeMarkup) throw error;
      context.log.warn("telegram.formatting_refused", { error });
    }
  }
  const text = inGroup ? mutePlainText(toPlainText(part)) : toPlainText(part);
  await callApi(context, (api) => api.sendMessage({ ...message, text }));
}

export async function typing(chat: Chat, context: Context): Promise<void> {
  await callApi(context, (api) => api.sendChatAction({ ...destination(chat), action: "typing" }));
}
