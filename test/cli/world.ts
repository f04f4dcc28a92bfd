import type { Variables } from "../../src/cli/variables.ts";
import { type ModelServer, startModelServer } from "../servers/model.ts";
import { startTelegramServer, type TelegramServer } from "../servers/telegram.ts";

const WEBHOOK_SECRET = "a-webhook-secret-for-the-test-server";

/** All that a bot talks to. */
export interface World extends AsyncDisposable {
  telegram: TelegramServer;
  model: ModelServer;
  /** For a bot that polls, and has yet to be claimed. */
  polling: Variables;
  /** For a bot that takes webhooks and serves everyone, as fast and as much as they write. */
  open: Variables;
  /** Posts a message to a bot's webhook, and resolves once it is accepted. A group's needs `from`. */
  post(url: string, chat: number, text: string, from?: number): Promise<void>;
  /** Posts a private message, and resolves with the text of the reply. */
  ask(url: string, chat: number, text: string): Promise<string>;
}

export async function startWorld(): Promise<World> {
  const [telegram, model] = await Promise.all([
    startTelegramServer({ rateLimits: false }),
    startModelServer({ apiKey: "a-key-for-the-test-server" }),
  ]);
  const polling = {
    TELEGRAM_BOT_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    NAHIDA_MODEL: "openai-compatible/scripted",
    OPENAI_COMPATIBLE_BASE_URL: model.url,
    OPENAI_COMPATIBLE_API_KEY: "a-key-for-the-test-server",
  };

  async function post(url: string, chat: number, text: string, from = chat): Promise<void> {
    const response = await fetch(`${url}/webhooks/telegram`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-telegram-bot-api-secret-token": WEBHOOK_SECRET },
      body: JSON.stringify(telegram.message({ from, chat, text })),
    });
    const body = await response.text();
    if (!response.ok) throw new Error(`The webhook answered ${response.status}: ${body}`);
  }

  return {
    telegram,
    model,
    polling,
    open: {
      ...polling,
      TELEGRAM_WEBHOOK_SECRET: WEBHOOK_SECRET,
      NAHIDA_ACCESS: "open",
      NAHIDA_PLUGIN_TELEGRAM_PRIVATE_MESSAGES_PER_MINUTE: "1000000",
      NAHIDA_PLUGIN_TELEGRAM_GROUP_MESSAGES_PER_MINUTE: "1000000",
      NAHIDA_SPENDING_GUEST_RUNS_PER_MINUTE: "1000000",
      NAHIDA_SPENDING_BOT_TOKENS: "1000000000",
      NAHIDA_SPENDING_PERSON_TOKENS: "1000000000",
      NAHIDA_SPENDING_CHAT_TOKENS: "1000000000",
    },
    post,
    async ask(url, chat, text) {
      const replies = telegram.waitFor(chat, telegram.sentTo(chat).length + 1, 30_000);
      const [messages] = await Promise.all([replies, post(url, chat, text)]);
      return messages.at(-1)?.text ?? "";
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([telegram.close(), model.close()]);
    },
  };
}
