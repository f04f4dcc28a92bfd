import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { caller, failureOf, GENERIC, PNG, replay, TOOLS, user } from "./harness.ts";

// An implementation of the three protocols by other people, so that a misreading that our providers and our
// fakes share still shows.
const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 4 });

beforeAll(async () => {
  mock.onToolResult("call_weather", { content: "It is sunny." });
  mock.onMessage("greet", { content: "你好, traveller.", reasoning: "A greeting will do." });
  mock.onMessage("weather", {
    toolCalls: [{ id: "call_weather", name: "weather", arguments: { city: "Sumeru" } }],
    reasoning: "Look it up.",
  });
  mock.onMessage("long", { content: "Once upon", finishReason: "length" });
  mock.onMessage("busy", { error: { message: "Slow down.", type: "rate_limit_error" }, status: 429 });
  mock.onMessage("cut", { content: "word ".repeat(50) }, { truncateAfterChunks: 6, latency: 2 });
  await mock.start();
});

afterAll(() => mock.stop());

describe.each([...GENERIC, "openai", "anthropic", "deepseek"])("%s against aimock", (id) => {
  const connected = () => caller(id, fetch, { baseUrl: `${mock.url}/v1`, apiKey: "key" });
  const ask = (text) => connected().call({ messages: [user(text)] });

  test("streams text apart from reasoning, for a message with an image", async () => {
    const { call, pieces } = connected();
    const content = [...user("greet").content, { type: "image", mime: "image/png", base64: PNG }];
    expect(await call({ messages: [{ role: "user", content }], reasoning: "high" })).toMatchObject({
      text: "你好, traveller.",
      reasoning: "A greeting will do.",
      finish: "stop",
    });
    expect(pieces).toEqual(["你好, ", "trav", "elle", "r."]);
  });

  test("completes a tool round", async () => {
    const { call } = connected();
    const messages = [user("weather")];
    const first = await call({ messages, tools: TOOLS, cacheKey: "session" });
    expect(first.toolCalls).toEqual([
      { id: "call_weather", name: "weather", arguments: '{"city":"Sumeru"}' },
    ]);
    const second = await call({ messages: [...messages, ...replay(first)], tools: TOOLS });
    expect(second.text).toBe("It is sunny.");
  });

  test("reports the output cap, a rate limit and a cut stream", async () => {
    expect(await ask("long")).toMatchObject({ text: "Once upon", finish: "length" });
    expect(await failureOf(ask("busy"))).toMatchObject({ kind: "rate_limit", retryAfterMs: 1000 });
    expect((await failureOf(ask("cut"))).kind).toBe("unavailable");
  });
});
