import assert from "node:assert/strict";
import { test } from "node:test";
import type { Chat } from "nahida-sdk";
import { mockBot } from "nahida-sdk/testing";
import httpChat from "./index.ts";

const config = { url: "https://chat.example/replies" };
const ADA: Chat = { channel: "http-chat", id: "ada", kind: "private" };

test("a posted message goes to its sender's private chat", async () => {
  const bot = mockBot(httpChat, { config });
  await bot.webhook("http-chat", { id: "1", user: "ada", text: "Hello" });
  const [event] = bot.received;
  assert(event?.type === "message");
  assert.deepEqual([event.key, event.chat, event.text], ["1", ADA, "Hello"]);
});

test("a reply is posted to the configured address", async () => {
  const bot = mockBot(httpChat, { config, fetch: () => new Response() });
  await bot.deliver(ADA, "Hi");
  assert.equal(bot.requests[0]?.url, config.url);
  assert.deepEqual(await bot.requests[0]?.json(), { user: "ada", text: "Hi" });
});

test("a server fault is worth another try, and a refusal is not", async () => {
  const answering = (status: number) =>
    mockBot(httpChat, { config, fetch: () => new Response("", { status }) });
  await assert.rejects(answering(502).deliver(ADA, "Hi"), { name: "ChannelError", permanent: false });
  await assert.rejects(answering(404).deliver(ADA, "Hi"), { name: "ChannelError", permanent: true });
});
