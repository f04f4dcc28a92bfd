import type { InboundContext, PollResult } from "nahida-sdk";
import { callApi, isRefusal } from "./api.ts";
import { botIdOf, type Config } from "./config.ts";
import { ALLOWED_UPDATES, receiveUpdate } from "./inbound.ts";

const WAIT_SECONDS = 25;
/** An update can cost a fetch, and one invocation has 50. */
const BATCH = 40;

const WEBHOOK_IS_LIVE: PollResult = {
  status: "off",
  reason:
    "This bot has a webhook, so Telegram delivers its messages there. To poll, use another bot's token.",
};

/** A cursor is `<bot id>:<offset>`, since another bot's offset would confirm updates that were never read. */
export async function poll(cursor: string | undefined, context: InboundContext<Config>): Promise<PollResult> {
  const prefix = `${botIdOf(context.config)}:`;
  const offset = cursor?.startsWith(prefix) ? Number(cursor.slice(prefix.length)) : undefined;
  if (offset === undefined) {
    const webhook = await callApi(context, (api) => api.getWebhookInfo());
    if (webhook.url) return WEBHOOK_IS_LIVE;
  }

  const updates = await callApi(context, (api) =>
    api.getUpdates({ offset, limit: BATCH, timeout: WAIT_SECONDS, allowed_updates: ALLOWED_UPDATES }),
  ).catch((error: unknown) => {
    if (isRefusal(error, 409, /webhook/i)) return;
    throw error;
  });
  if (!updates) return WEBHOOK_IS_LIVE;

  const chats = new Map<number | undefined, Promise<void>>();
  for (const update of updates) {
    const { message, edited_message, callback_query, my_chat_member, stopped_message_generation } = update;
    const content =
      message ?? edited_message ?? callback_query?.message ?? my_chat_member ?? stopped_message_generation;
    const chat = content?.chat?.id;
    const earlier = chats.get(chat) ?? Promise.resolve();
    chats.set(
      chat,
      earlier.then(() => receiveUpdate(update, context)),
    );
  }
  // Every chat ends before a failure is passed on, so that the next poll cannot overtake this one.
  const failure = (await Promise.allSettled(chats.values())).find((result) => result.status === "rejected");
  if (failure) throw failure.reason;

  // With nothing left to confirm the offset goes back to 0, as update ids start anew after a quiet week.
  const last = updates.at(-1);
  return { status: "polled", cursor: `${prefix}${last ? last.update_id + 1 : 0}` };
}
