import type { InboundContext } from "nahida-sdk";
import { callApi } from "./api.ts";
import { botIdOf, type Config } from "./config.ts";
import { chatOf, eventOf } from "./message.ts";
import { senderOfUser } from "./people.ts";
import { type CallbackQuery, updateSchema } from "./update-schema.ts";

type Context = InboundContext<Config>;

/** Always sent, since Telegram otherwise keeps the list that the token was last used with. */
export const ALLOWED_UPDATES = ["message", "callback_query"] as const;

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

  const { update_id, message, callback_query, ...others } = parsed.data;
  // Each bot counts its own updates, and a session outlives a change of token.
  const key = `${botIdOf(context.config)}:${update_id}`;
  if (callback_query) return receivePress(callback_query, key, context);
  if (!message) {
    const kind = Object.keys(others)[0]?.slice(0, 64);
    context.log.info("update.ignored", { key, kind, reason: "The bot does not read this kind of update." });
    return;
  }

  const event = await eventOf(message, key, context);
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
