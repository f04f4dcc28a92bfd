import { inspect } from "node:util";
import { ChannelError } from "nahida-sdk";
import { describe, expect, test } from "vitest";
import { ANN, channel, connect, GROUP, GROUP_CHAT, PRIVATE_CHAT, refuseFormatting } from "./harness.ts";

describe("formatting", () => {
  const answer = "**From: Ann <ann@example.com>** & 1 < 2";
  const shown = "From: Ann <ann@example.com> & 1 < 2";

  test("brackets and ampersands show as typed", async () => {
    const { reply } = await connect();
    const entities = [{ type: "bold", offset: 0, length: 27 }];
    expect(await reply(answer)).toMatchObject([{ text: shown, entities }]);
  });

  test("if it is refused, the same words arrive once as plain text, with each link's address", async () => {
    const { telegram, reply } = await connect();
    telegram.intercept(refuseFormatting);
    expect(await reply(`${answer} [docs](https://example.com/d)`)).toMatchObject([
      { text: `${shown} docs (https://example.com/d)`, entities: [] },
    ]);
    expect(telegram.calls).toHaveLength(2);
  });

  test("a code block that does not fit beside the prose moves whole to the next message", async () => {
    const { reply } = await connect();
    const prose = "All is well. ".repeat(300).trim();
    const code = Array.from({ length: 60 }, (_, line) => `if a < ${line}: print("<b>")`).join("\n");
    expect(await reply(`${prose}\n\n\`\`\`python\n${code}\n\`\`\``)).toMatchObject([
      { text: prose },
      { text: code, entities: [{ type: "pre", language: "python", offset: 0, length: code.length }] },
    ]);
  });

  test("a 9,000-character line of code reopens with its language in each message", async () => {
    const { reply } = await connect();
    const line = "a<b&".repeat(2250);
    const messages = await reply(`\`\`\`python\n${line}\n\`\`\``);
    expect(messages.map(({ entities }) => entities[0].language)).toEqual(["python", "python", "python"]);
    expect(messages.map(({ text }) => text).join("")).toBe(line);
  });

  test("a link that Telegram cannot open, or that would notify someone, shows its address", async () => {
    const { reply } = await connect();
    expect(
      await reply("[a](http://localhost:3000) [b](mailto:b@example.com) [c](tg://user?id=1)"),
    ).toMatchObject([
      { text: "a (http://localhost:3000) b (b@example.com) c (tg://user?id=1)", entities: [] },
    ]);
  });
});

describe("@names", () => {
  const answer = "Add @types/node, **ask @alice**, `@cache`, ann@example.com, https://example.com/@alice";

  test("notify nobody in a group", async () => {
    const { reply } = await connect();
    const [message] = await reply(answer, GROUP_CHAT);
    expect(message.mentions).toEqual([]);
    expect(message.html).toBe(
      "Add <code>@types/node</code>, <b>ask ＠alice</b>, <code>@cache</code>, ann@example.com, https://example.com/@alice",
    );
  });

  test("notify nobody when there are more of them than entities", async () => {
    const { reply } = await connect();
    expect(await reply("@alice ".repeat(150), GROUP_CHAT)).toMatchObject([{ mentions: [] }]);
  });

  test("stay as they are in a private chat", async () => {
    const { reply } = await connect();
    expect(await reply(answer)).toMatchObject([{ mentions: ["@types", "@alice"] }]);
  });
});

describe("addressing", () => {
  test("a message and the typing indicator go to their topic, and General has no thread", async () => {
    const { telegram, context, reply } = await connect();
    const topic = { ...GROUP_CHAT, topic: "36" };
    await channel.typing(topic, context);
    expect(telegram.calls).toEqual([
      { method: "sendChatAction", payload: { chat_id: GROUP, message_thread_id: 36, action: "typing" } },
    ]);
    expect(await reply("a", topic)).toMatchObject([{ threadId: 36 }]);
    expect(await reply("b", GROUP_CHAT)).toMatchObject([{ threadId: undefined }]);
  });

  test("an answer quotes its question, and still arrives if that was deleted", async () => {
    const { say, reply } = await connect();
    const { messageId } = await say({ chat: GROUP, text: "hi" });
    expect(await reply("a", GROUP_CHAT, { replyTo: messageId })).toMatchObject([
      { replyTo: Number(messageId) },
    ]);
    expect(await reply("b", GROUP_CHAT, { replyTo: "5" })).toMatchObject([{ text: "b", replyTo: undefined }]);
  });

  test("a sender can be reached privately, and links get no preview", async () => {
    const { telegram, reply } = await connect();
    expect(await reply("https://example.com", channel.privateChat("101"))).toMatchObject([{ chatId: ANN }]);
    expect(telegram.calls[0].payload.link_preview_options).toEqual({ is_disabled: true });
  });

  test("a button over 64 bytes is left out, and the rest arrive", async () => {
    const { reply, logs } = await connect();
    const buttons = [[{ label: "Long", command: "好".repeat(22) }], [{ label: "Yes", command: "approve A" }]];
    expect(await reply("Run?", PRIVATE_CHAT, { buttons })).toMatchObject([
      { buttons: [{ label: "Yes", data: "approve A" }] },
    ]);
    expect(logs).toMatchObject([{ event: "telegram.button_dropped" }]);
  });

  test.each([2, 5, 20, 600])("a group's pace keeps any minute within a limit of %i", async (limit) => {
    const { context } = await connect({ config: { groupMessagesPerMinute: limit } });
    const { burst, intervalMs } = channel.pace(GROUP_CHAT, context.config);
    expect(burst + Math.floor(60_000 / intervalMs)).toBeLessThanOrEqual(limit);
  });
});

describe("failures", () => {
  test.each([
    [403, "Forbidden: bot was blocked by the user", true],
    [400, "Bad Request: message thread not found", true],
    [400, "Bad Request: group chat was upgraded to a supergroup chat", true],
    [401, "Unauthorized", false],
    [502, "Bad Gateway", false],
  ])("%i %s takes one call, permanent: %s", async (error_code, description, permanent) => {
    const { telegram, reply } = await connect();
    telegram.intercept(() => ({ error_code, description }));
    const error = await reply("**hi**").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ChannelError);
    expect(error).toMatchObject({ permanent, message: expect.stringContaining(description) });
    expect(telegram.calls).toHaveLength(1);
  });

  test("a flood is refused with the time to wait", async () => {
    const { telegram, reply } = await connect({ rateLimits: true });
    const error = await reply("word ".repeat(20_000)).catch((thrown) => thrown);
    const { retry_after } = telegram.rejections[0].parameters;
    expect(error).toMatchObject({ permanent: false, retryAfterMs: retry_after * 1000 });
  });

  test("an aborted call ends without waiting for Telegram", async () => {
    const { telegram, context, reply } = await connect();
    const controller = new AbortController();
    context.signal = controller.signal;
    telegram.intercept(() => new Promise(() => controller.abort()));
    await expect(reply("hi")).rejects.toMatchObject({ permanent: false });
  });

  test.each([
    ["a lost connection", (url) => Promise.reject(new Error(`cannot reach ${url}`)), "cannot reach"],
    ["a proxy's page", async (url) => new Response(`<p>${url}</p>`, { status: 502 }), "HTTP 502"],
    ["a proxy's JSON", async (url) => Response.json({ error: url }, { status: 403 }), "HTTP 403"],
    ["an echo", async (url) => Response.json({ ok: false, error_code: 404, description: url }), "(404)"],
  ])("%s can be tried again, and never shows the token", async (_name, fetch, cause) => {
    const { telegram, context, reply } = await connect();
    context.fetch = fetch;
    const error = await reply("hi").catch((thrown) => thrown);
    expect(error).toMatchObject({ permanent: false, message: expect.stringContaining(cause) });
    expect(inspect(error, { depth: null })).not.toContain(telegram.token.split(":")[1]);
  });

  test("a download that breaks never shows the token", async () => {
    const { telegram, context, say } = await connect();
    const { attachments } = await say({ photo: new Uint8Array(20) });
    context.fetch = (url, init) =>
      url.includes("/file/") ? Promise.reject(new Error(url)) : fetch(url, init);
    const error = await channel.download(attachments[0].ref, context).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ChannelError);
    expect(inspect(error, { depth: null })).not.toContain(telegram.token.split(":")[1]);
  });
});
