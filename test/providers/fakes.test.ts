import { describe, expect, test } from "vitest";
import { validateRequest } from "../servers/model.ts";
import { connect, failureOf, PNG, PRESET_IDS, replay, TOOLS, user } from "./harness.ts";

// The contract suite proves something only if the fakes refuse what the providers do.

/** Two tool rounds with reasoning: the history, and the accepted request that carries it. */
async function conversation(id) {
  const { model, call } = connect(id);
  const messages = [user("hi")];
  for (const step of [1, 2, 3]) {
    model.respond(() => ({ reasoning: `Step ${step}.`, text: "Wait.", toolCalls: [{ name: "clock" }] }));
    const response = await call({ messages, tools: TOOLS });
    if (step < 3) messages.push(...replay(response));
  }
  return { model, call, messages, body: model.requests[2].body };
}

describe.each(PRESET_IDS)("the fake %s", (id) => {
  const jpeg = { role: "user", content: [{ type: "image", mime: "image/jpeg", base64: PNG }] };
  const renamed = (message) =>
    message.role === "tool"
      ? { ...message, callId: "a" }
      : { ...message, toolCalls: [{ id: "a", name: "clock", arguments: "{}" }] };

  test.each([
    ["a call with no result", (list) => list.with(2, user("go on")), /no result/],
    ["a result with no call", (list) => list.toSpliced(1, 1), /does not answer|must come first/],
    ["a repeated call id", ([first, ...rest]) => [first, ...rest.map(renamed)], /Duplicate/],
    ["a history that starts with the model", (list) => list.slice(1), /first message/],
    ["a history that ends with the model", (list) => list.slice(0, -1), /must not end/],
    ["an empty message", () => [user("")], /empty|Too small/],
    ["half a surrogate pair", () => [user("\ud83c")], /lone surrogate/],
    ["a mislabelled image", () => [jpeg], /image/],
  ])("refuses %s", async (_, damage, reason) => {
    const { model, call, messages } = await conversation(id);
    const plain = messages.map((message) => ({ ...message, native: undefined }));
    await failureOf(call({ messages: damage(plain), tools: TOOLS }));
    expect(model.rejections).toMatchObject([{ kind: "invalid", reason: expect.stringMatching(reason) }]);
  });

  test.each([{ temperature: 0.5 }, { tool_choice: "required" }])("refuses the field %j", async (field) => {
    const { body } = await conversation(id);
    expect(validateRequest(body, { dialect: id })).toBeUndefined();
    expect(validateRequest({ ...body, ...field }, { dialect: id })?.kind).toBe("invalid");
  });
});

test.each([
  ["the system prompt changed", () => ({ system: "It is noon." })],
  ["a tool was removed", () => ({ tools: TOOLS.slice(1) })],
  ["a tool result was trimmed", (list) => ({ messages: list.with(2, { ...list[2], text: "d" }) })],
  ["the window slid", (list) => ({ messages: list.toSpliced(1, 2) })],
  ["another model wrote it", () => ({ model: "claude-opus-5-6" })],
])("Anthropic's fake refuses signed thinking after %s, and the provider says so", async (_, change) => {
  const { call, messages } = await conversation("anthropic");
  expect((await failureOf(call({ messages, tools: TOOLS, ...change(messages) }))).kind).toBe("signature");
});

test("Anthropic's fake lets tools be reordered, and thinking be dropped from the front", async () => {
  const { model, call, messages } = await conversation("anthropic");
  await call({
    messages: messages.with(1, { ...messages[1], native: undefined }),
    tools: TOOLS.toReversed(),
  });
  const seen = model.requests[3].messages.filter(({ role }) => role === "assistant");
  expect(seen.map(({ reasoning }) => reasoning)).toEqual([undefined, "Step 2."]);
});

test.each([
  ["deepseek", "without reasoning_content", (body) => delete body.messages[2].reasoning_content, "signature"],
  [
    "gemini",
    "without a signature",
    (body) => delete body.messages[2].tool_calls[0].extra_content,
    "signature",
  ],
  ["gemini", "with a cache key", (body) => Object.assign(body, { prompt_cache_key: "s" }), "invalid"],
  [
    "groq",
    "with reasoning_content",
    (body) => Object.assign(body.messages[2], { reasoning_content: "x" }),
    "invalid",
  ],
  [
    "openrouter",
    "with edited details",
    (body) => Object.assign(body.messages[2].reasoning_details[0], { text: "x" }),
    "signature",
  ],
  ["openai", "without its reasoning item", (body) => body.input.splice(1, 1), "signature"],
  ["openai", "without its phase", (body) => delete body.input[2].phase, "invalid"],
])("the fake %s refuses a tool round %s", async (dialect, _, damage, kind) => {
  const { body } = await conversation(dialect);
  damage(body);
  expect(validateRequest(body, { dialect })?.kind).toBe(kind);
});
