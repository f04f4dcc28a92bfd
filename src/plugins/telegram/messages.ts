import type { InputRichMessage } from "grammy/types";
import type { Button, Chat, Part } from "nahida-sdk";
import { type Context, callChat, isRefusal } from "./api.ts";

/** What a message says, in one of the Bot API's forms. */
export type Body = { text: string; parse_mode?: "HTML" } | { rich_message: InputRichMessage };
type Extras = Pick<Part, "replyTo" | "buttons">;

const MAX_CALLBACK_BYTES = 64;
/** A link preview would have Telegram fetch an address that the model chose. */
const NO_LINK_PREVIEW = { link_preview_options: { is_disabled: true } };

export function isGone(error: unknown): boolean {
  return isRefusal(error, 400, /message to \w+ not found|message can't be edited|MESSAGE_ID_INVALID/i);
}

function keyboard(buttons: Button[][] = [], context: Context) {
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

/** Returns the new message's id. */
export async function createMessage(
  chat: Chat,
  body: Body,
  extras: Extras,
  context: Context,
): Promise<string> {
  const options = {
    reply_parameters: extras.replyTo
      ? { message_id: Number(extras.replyTo), allow_sending_without_reply: true }
      : undefined,
    reply_markup: keyboard(extras.buttons, context),
  };
  const sent = await callChat<{ message_id: number }>(chat, context, (api, place) =>
    "text" in body
      ? api.sendMessage({ ...place, ...body, ...options, ...NO_LINK_PREVIEW })
      : api.sendRichMessage({ ...place, ...body, ...options }),
  );
  return String(sent.message_id);
}

export async function editMessage(
  chat: Chat,
  id: string,
  body: Body,
  extras: Extras,
  context: Context,
): Promise<void> {
  const change = { message_id: Number(id), ...body, reply_markup: keyboard(extras.buttons, context) };
  try {
    await callChat(chat, context, (api, { chat_id }) =>
      api.editMessageText({ chat_id, ...change, ...NO_LINK_PREVIEW }),
    );
  } catch (error) {
    if (!isRefusal(error, 400, /message is not modified/i)) throw error;
  }
}

export async function deleteMessage(chat: Chat, id: string, context: Context): Promise<void> {
  try {
    await callChat(chat, context, (api, { chat_id }) =>
      api.deleteMessage({ chat_id, message_id: Number(id) }),
    );
  } catch (error) {
    if (!isGone(error)) throw error;
  }
}

/** A preview that cannot be edited would stay beside the answer. The answer goes out whatever comes of this. */
export function clearAway(chat: Chat, id: string, context: Context): Promise<void> {
  return deleteMessage(chat, id, context).catch((error: unknown) =>
    context.log.warn("telegram.preview_left", { error }),
  );
}
