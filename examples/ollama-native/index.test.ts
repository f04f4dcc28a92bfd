import assert from "node:assert/strict";
import { test } from "node:test";
import type { ModelMessage } from "nahida-sdk";
import { mockBot } from "nahida-sdk/testing";
import ollama from "./index.ts";

const messages: ModelMessage[] = [{ role: "user", content: [{ type: "text", text: "Roll a die." }] }];

test("an answer gives its text, its tool calls and its usage", async () => {
  const message = {
    content: "Rolling.",
    tool_calls: [{ function: { name: "roll", arguments: { sides: 6 } } }],
  };
  const bot = mockBot(ollama, {
    fetch: () => Response.json({ message, prompt_eval_count: 9, eval_count: 4 }),
  });
  const { streamed, toolCalls, usage } = await bot.complete("ollama-native", { messages }, { apiKey: "key" });
  assert.equal(streamed, "Rolling.");
  assert.deepEqual([toolCalls[0]?.name, toolCalls[0]?.arguments], ["roll", '{"sides":6}']);
  assert.deepEqual([usage?.input, usage?.output], [9, 4]);
  assert.equal(bot.requests[0]?.headers.get("authorization"), "Bearer key");
});

test("each failure has the kind that tells the bot what to do", async () => {
  const kinds = { 200: "malformed", 401: "auth", 404: "request", 429: "rate_limit", 503: "unavailable" };
  for (const [status, kind] of Object.entries(kinds)) {
    const bot = mockBot(ollama, { fetch: () => Response.json({ error: "no" }, { status: Number(status) }) });
    await assert.rejects(bot.complete("ollama-native", { messages }), { name: "ModelError", kind });
  }
});
