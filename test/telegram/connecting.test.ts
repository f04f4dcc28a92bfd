import { describe, expect, test, vi } from "vitest";
import plugin from "../../src/plugins/telegram/index.ts";
import { ANN, channel, connect } from "./harness.ts";

const WEBHOOK = { url: "https://bot.example.com/webhooks/telegram", secret: "s3cret_-" };

describe("set-up", () => {
  test("the channel is configured by a token, pasted with or without white space", () => {
    expect(channel.isConfigured(plugin.config.parse({}))).toBe(false);
    const config = plugin.config.parse({ botToken: " 12:ab-C\n" });
    expect([channel.isConfigured(config), config.botToken]).toEqual([true, "12:ab-C"]);
    expect(() => plugin.config.parse({ botToken: "ab-C" })).toThrow("Copy all of it from @BotFather");
  });

  test("the account has a name and a start link, and the log tells of privacy mode", async () => {
    const { context, logs } = await connect();
    const { name, startLink } = await channel.account(context);
    expect([name, startLink("K7-Q")]).toEqual([
      "@nahida_test_bot",
      "https://t.me/nahida_test_bot?start=K7-Q",
    ]);
    expect(logs).toMatchObject([{ event: "telegram.privacy_mode" }]);
  });

  test("a wrong token names the variable to check", async () => {
    const { context } = await connect({ config: { botToken: "12:wrong" } });
    const fix = expect.stringContaining("TELEGRAM_BOT_TOKEN");
    await expect(channel.account(context)).rejects.toMatchObject({ fix });
  });

  test("an API root may end in a slash", async () => {
    const { context } = await connect();
    context.config.apiRoot += "/";
    expect((await channel.account(context)).name).toBe("@nahida_test_bot");
  });

  test("the webhook is registered with its secret and the kinds of update that the bot reads", async () => {
    const { telegram, context } = await connect();
    await channel.registerWebhook(WEBHOOK, context);
    expect(telegram.webhook).toEqual(WEBHOOK);
    expect(telegram.calls[0].payload.allowed_updates).toEqual([
      "message",
      "edited_message",
      "callback_query",
      "my_chat_member",
      "stopped_message_generation",
    ]);
  });

  test("an address that Telegram refuses fails in Telegram's words", async () => {
    const { context } = await connect();
    const registering = channel.registerWebhook({ ...WEBHOOK, url: "http://bot.example.com" }, context);
    await expect(registering).rejects.toThrow("An HTTPS URL must be provided");
  });
});

describe("polling", () => {
  async function withQueue(...texts) {
    const bot = await connect();
    const enqueue = (text) => bot.telegram.enqueue(bot.telegram.message({ from: ANN, text }));
    for (const text of texts) enqueue(text);
    const waiting = () =>
      vi.waitUntil(() => bot.telegram.calls.at(-1)?.method === "getUpdates", { interval: 5 });
    return { ...bot, enqueue, waiting, received: () => bot.events.map(({ text }) => text) };
  }

  test("waits for an update, and the cursor confirms what was received", async () => {
    const { context, enqueue, waiting, received } = await withQueue();
    const polling = channel.poll(undefined, context);
    await waiting();
    enqueue("one");
    const { cursor } = await polling;
    enqueue("two");
    await channel.poll(cursor, context);
    expect(received()).toEqual(["one", "two"]);
  });

  test("an update that was not stored comes again, and nothing in its chat overtakes it", async () => {
    const { context, received } = await withQueue("one", "two");
    const receive = (event) =>
      event.text === "one" ? Promise.reject(new Error("down")) : context.receive(event);
    await expect(channel.poll(undefined, { ...context, receive })).rejects.toThrow("down");
    await channel.poll(undefined, context);
    expect(received()).toEqual(["one", "two"]);
  });

  test("an unreadable update is passed over", async () => {
    const { telegram, context, enqueue, received } = await withQueue();
    telegram.enqueue({ update_id: 5, message: { chat: null } });
    const { cursor } = await channel.poll(undefined, context);
    enqueue("one");
    await channel.poll(cursor, context);
    expect([received(), telegram.calls.at(-1).payload.offset]).toEqual([["one"], 6]);
  });

  test("another bot's cursor confirms nothing", async () => {
    const { context, received } = await withQueue("one");
    await channel.poll("42:999999999", context);
    expect(received()).toEqual(["one"]);
  });

  test("is off while the bot has a webhook, which it leaves alone", async () => {
    const { telegram, context } = await connect();
    await channel.registerWebhook(WEBHOOK, context);
    expect(await channel.poll(undefined, context)).toMatchObject({ status: "off" });
    expect(telegram.calls.map(({ method }) => method)).toEqual(["setWebhook", "getWebhookInfo"]);
  });

  test("goes off when a webhook is registered during the wait", async () => {
    const { context, waiting } = await withQueue();
    const polling = channel.poll(undefined, context);
    await waiting();
    await channel.registerWebhook(WEBHOOK, context);
    expect(await polling).toMatchObject({ status: "off" });
  });

  test("a second program that polls is named as the cause", async () => {
    const { context, enqueue, waiting } = await withQueue();
    const first = channel.poll(undefined, context).catch((error) => error);
    await waiting();
    const second = channel.poll(undefined, context);
    expect((await first).fix).toContain("Stop the other program");
    enqueue("one");
    await second;
  });
});
