import { expect, test } from "vitest";
import { caller, chunk, connect, eventStream, failureOf, replay, sse, TOOLS, user } from "./harness.ts";

const AT_ONCE = { kind: "unavailable", retryAfterMs: 0 };
const toolCalls = [{ id: "a", name: "clock", arguments: "{}" }];
const round = (fields) => ({
  tools: TOOLS,
  messages: [user("hi"), ...replay({ text: "", toolCalls, ...fields })],
});

test.each([
  ["openai-compatible", "deepseek", "demands reasoning back", round({})],
  ["openai-compatible", "gemini", "demands thought signatures", round({})],
  [
    "openai-compatible",
    "workers-ai",
    "takes no reasoning back",
    round({ text: "Wait.", reasoning: "So.", native: { echo: true } }),
  ],
  ["openai-compatible", "glm", "knows no stream_options", {}],
  ["openai-compatible", "gemini", "cannot stop reasoning", { reasoning: "off" }],
  ["responses-compatible", "openai", "has no reasoning", { model: "gpt-4.1", reasoning: "high" }],
  ["anthropic-compatible", "minimax", "takes no budget", { reasoning: "high" }],
])("%s in front of %s, which %s, succeeds from the second attempt on", async (id, dialect, _, request) => {
  const { model, call } = connect(id, { dialect });
  const together = await Promise.all([failureOf(call(request)), failureOf(call(request))]);
  expect(together).toMatchObject([AT_ONCE, AT_ONCE]);
  await call(request);
  await call(request);
  expect([model.rejections.length, model.requests.length]).toEqual([2, 2]);
});

/** A server that refuses with these words whatever body matches. */
function refusing(pattern, message) {
  const accepted = [];
  const fetch = async (_url, { body }) => {
    if (pattern.test(body)) return Response.json({ error: { message } }, { status: 400 });
    accepted.push(JSON.parse(body));
    return eventStream(sse([chunk({ content: "ok" }, "stop")]));
  };
  return { accepted, ...caller("openai-compatible", fetch) };
}

test("the output cap is renamed for a server that asks for it, on that model alone", async () => {
  const { call, accepted } = refusing(
    /"max_tokens"/,
    "Unsupported parameter. Use 'max_completion_tokens' instead.",
  );
  expect(await failureOf(call())).toMatchObject(AT_ONCE);
  await call();
  expect(accepted).toMatchObject([{ max_completion_tokens: 8192 }]);
  expect(await failureOf(call({ model: "another" }))).toMatchObject(AT_ONCE);
});

test("tool schemas are cut down for a relay to Gemini that refuses their keywords", async () => {
  const words = `Unknown name "additionalProperties" at 'tools[0].function_declarations[0].parameters'`;
  const { call, accepted } = refusing(/additionalProperties/, words);
  const properties = {
    const: { oneOf: [{ type: "string", const: "a" }, { type: "null" }] },
    sizes: { type: ["array", "null"], items: { type: "integer", exclusiveMinimum: 0, enum: [1, 2] } },
  };
  const parameters = { type: "object", properties, required: ["sizes"], additionalProperties: false };
  const tools = [{ name: "pick", description: "Picks.", parameters }];
  expect(await failureOf(call({ tools }))).toMatchObject(AT_ONCE);
  await call({ tools });
  expect(accepted[0].tools[0].function.parameters).toEqual({
    type: "object",
    required: ["sizes"],
    properties: {
      const: { anyOf: [{ type: "string", enum: ["a"] }] },
      sizes: { type: "array", items: { type: "integer" } },
    },
  });
});

test("a refusal that the lesson does not cure is reported as what it is", async () => {
  const { call } = refusing(/./, "Something about thinking.");
  expect(await failureOf(call({ reasoning: "high" }))).toMatchObject(AT_ONCE);
  expect((await failureOf(call({ reasoning: "high" }))).kind).toBe("request");
});

test("a model's own name teaches nothing", async () => {
  const { call } = refusing(/./, "No such model: kimi-thinking");
  expect((await failureOf(call({ model: "kimi-thinking", reasoning: "high" }))).kind).toBe("request");
});
