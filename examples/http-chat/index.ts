// A channel: messages arrive at /webhooks/http-chat, and each reply is posted to a URL. Every chat is private.
import { ChannelError, type Chat, definePlugin, explain, InputError } from "nahida-sdk";
import * as z from "zod";

const ID = "http-chat";

const messageSchema = z.object({
  /** The sender's own id for the message. One that is delivered again is answered once. */
  id: z.string().min(1).max(100),
  user: z.string().regex(/^[\w.-]{1,64}$/),
  text: z.string(),
});

function readMessage(body: string): z.infer<typeof messageSchema> {
  try {
    return messageSchema.parse(JSON.parse(body));
  } catch (error) {
    throw new InputError(error instanceof z.ZodError ? z.prettifyError(error) : "The body is not JSON.");
  }
}

const privateChat = (user: string): Chat => ({ channel: ID, id: user, kind: "private" });

export default definePlugin({
  id: ID,
  name: "HTTP chat",
  version: "1.0.0",
  sdk: "^0.1.0",
  permissions: { channels: [ID], routes: [ID], secrets: ["HTTP_CHAT_TOKEN"], network: [{ config: "url" }] },
  config: z.object({ url: z.url().optional().describe("Where each reply is posted, as {user, text}.") }),
  setup(bot) {
    bot.registerWebhook({
      path: ID,
      auth: { variable: "HTTP_CHAT_TOKEN" },
      async handle(body, { receive }) {
        const { id, user, text } = readMessage(body);
        await receive({
          type: "message",
          key: id,
          chat: privateChat(user),
          sender: { id: user, name: user },
          text,
          sentAt: Date.now(),
          addressed: true,
        });
      },
    });

    bot.registerChannel({
      id: ID,
      limits: { length: 4000, spans: 100 },
      isConfigured: ({ url }) => url !== undefined,
      pace: () => ({ burst: 10, intervalMs: 1000 }),
      privateChat,
      async send(chat, { text }, { config, fetch, signal }) {
        if (!config.url) throw new ChannelError("plugins.http-chat.url is not set.");
        const { ok, status } = await fetch(config.url, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify({ user: chat.id, text }),
          signal,
        }).catch((cause: unknown) => {
          throw new ChannelError(explain(cause), { cause });
        });
        // The bot keeps the reply and tries again, unless the failure is permanent.
        const permanent = status < 500 && status !== 408 && status !== 429;
        if (!ok) throw new ChannelError(`The reply was answered with ${status}.`, { permanent });
        return undefined;
      },
    });
  },
});
