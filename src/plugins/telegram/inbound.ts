import type { ChannelEvent, ChatChange, InboundContext } from "nahida-sdk";
import { callApi } from "./api.ts";
import { membershipChange, migrationOf } from "./changes.ts";
import { botIdOf, type Config } from "./config.ts";
import { chatOf, eventOf, type Ignored } from "./message.ts";
import { senderOfUser } from "./people.ts";
import { type CallbackQuery, type Stop, type Update, updateSchema } from "./update-schema.ts";

type Context = InboundContext<Config>;

/** Always sent, since Telegram otherwise keeps the list that the token was last used with. */
export const ALLOWED_UPDATES = [
  "message",
  "edited_message",
  "callback_query",
  "my_chat_member",
  "stopped_message_generation",
] as const;

async function receivePress(query: CallbackQuery, key: string, context: Context): Promise<void> {
  const { message, data } = query;
  const chat = message && chatOf(message);
  try {
    if (chat && data) {
      const sender = senderOfUser(query.from);
      const messageId = message.message_id ? String(message.message_id) : undefined;
      await context.receive({ type: "command", key, chat, sender, messageId, line: data });
    } else {
      context.log.info("update.ignored", { key, reason: "The button has no command, or is in no chat." });
    }
  } finally {
    // The button spins until it is answered.
    await callApi(context, (api) => api.answerCallbackQuery({ callback_query_id: query.id })).catch(
      (error: unknown) => context.log.warn("telegram.press_unanswered", { key, error }),
    );
  }
}

/** The update names no sender. Drafts are private, so it is the chat's one person. */
function stopCommand(stop: Stop, key: string): ChannelEvent | Ignored {
  const chat = chatOf({ ...stop, is_topic_message: true });
  if (chat?.kind !== "private")
    return { type: "ignored", reason: "It stops a draft outside a private chat." };
  return { type: "command", key, chat, sender: senderOfUser(stop.chat), line: "stop" };
}

async function read(
  update: Update,
  key: string,
  context: Context,
): Promise<ChannelEvent | ChatChange | Ignored> {
  const { message, edited_message, my_chat_member, stopped_message_generation } = update;
  if (message) return migrationOf(message) ?? eventOf(message, { key }, context);
  if (edited_message) return eventOf(edited_message, { key, edited: true }, context);
  if (my_chat_member) return membershipChange(my_chat_member);
  if (stopped_message_generation) return stopCommand(stopped_message_generation, key);
  const kind = Object.keys(update)
    .find((field) => field !== "update_id")
    ?.slice(0, 64);
  return { type: "ignored", reason: `The bot does not read this kind of update: ${kind}.` };
}

/**
 * Hands one update to its session. It rejects only when another delivery could succeed, because Telegram
 * holds back a chat's later messages while one of them fails.
 */
export async function receiveUpdate(json: unknown, context: Context): Promise<void> {
  const parsed = updateSchema.safeParse(json);
  if (!parsed.success) {
    const fields = parsed.error.issues.slice(0, 5).map((issue) => issue.path.join(".") || "update");
    context.log.warn("update.unreadable", { reason: "Fields are missing or of the wrong type.", fields });
    return;
  }

  const { update_id, callback_query } = parsed.data;
  // Each bot counts its own updates, and a session outlives a change of token.
  const key = `${botIdOf(context.config)}:${update_id}`;
  if (callback_query) return receivePress(callback_query, key, context);
  const event = await read(parsed.data, key, context);
  if (event.type === "ignored") context.log.info("update.ignored", { key, reason: event.reason });
  else await context.receive(event);
}

export async function receiveWebhook(body: string, context: Context): Promise<void> {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    // The parser's own message would quote the body.
    context.log.warn("update.unreadable", { reason: "It is not JSON." });
    return;
  }
  await receiveUpdate(json, context);
}
