import { expect, test } from "vitest";
import {
  call,
  fakeModel,
  lastWords,
  MODEL_KEY,
  never,
  OWNER,
  resultsOf,
  startBot,
  until,
} from "./harness.ts";

const NO_MODEL = { NAHIDA_MODEL: "", OPENAI_COMPATIBLE_BASE_URL: "", OPENAI_COMPATIBLE_API_KEY: "" };
const fail = (status, more = {}) => ({ error: { status, message: "It failed.", ...more } });

/** The variables that switch a preset on, and point it at a fake. */
function presetAt(id, model) {
  return { [`${id.toUpperCase()}_API_KEY`]: MODEL_KEY, [`${id.toUpperCase()}_BASE_URL`]: model.url };
}

function thinkingWithTools(request) {
  const words = lastWords(request);
  return resultsOf(request).length > 0
    ? { reasoning: `Pondered ${words}.`, text: `done: ${words}` }
    : { reasoning: `Planned ${words}.`, ...call("act") };
}

test.each(["openai", "anthropic", "deepseek", "gemini"])(
  "a key for %s alone gives a model that thinks and calls tools",
  async (id) => {
    const model = await fakeModel({ dialect: id });
    model.respond(thinkingWithTools);
    const bot = await startBot({ variables: { ...NO_MODEL, ...presetAt(id, model) } });
    expect([await bot.ask("one"), await bot.ask("two")]).toEqual(["done: one", "done: two"]);
    expect(model.rejections).toEqual([]);
  },
);

test("a badly configured provider is skipped and reported, and the others serve", async () => {
  const bot = await startBot({
    variables: {
      ANTHROPIC_BASE_URL: "https://example.com",
      GROQ_API_KEY: "key-with-“quotes”",
      GLM_API_KEY: "k",
      GLM_BASE_URL: "example.com",
    },
  });
  expect(await bot.ask("hello")).toBe("echo: hello");
  expect((await bot.api("GET", "/status")).problems).toEqual([
    expect.stringMatching(/anthropic is skipped.*ANTHROPIC_API_KEY/),
    expect.stringMatching(/glm is skipped.*https:/),
    expect.stringMatching(/groq is skipped.*Copy it again/),
  ]);
});

test("a failed call is tried again, no sooner than Retry-After, and a cut stream shows nothing", async () => {
  const bot = await startBot();
  const answers = [
    fail(429, { headers: { "retry-after": "1" } }),
    { text: "half an ans", cut: true },
    "whole",
  ];
  const times = [];
  bot.model.respond(() => times.push(Date.now()) && answers.shift());
  expect(await bot.ask("go")).toBe("whole");
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
});

test("a guest gets a plain sentence, and the owner the cause and the fix, once", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open" } });
  bot.model.respond(() => fail(429, { code: "insufficient_quota", message: "Account 42 is empty." }));
  for (const from of [2, 3])
    expect(await bot.ask("go", { from })).toBe("My model's account is out of credit, so I could not answer.");
  await bot.settled("telegram:3");
  await bot.settled();
  expect(await bot.replies(1)).toEqual([
    expect.stringMatching(/could not answer in telegram:2.*Account 42 is empty/s),
  ]);
  expect(await bot.ask("go")).toMatch(/out of credit.*Cause: .*Account 42/s);
  expect(bot.model.requests).toHaveLength(3);
});

test("a model that is down or too slow is failed over from, and is not waited for again in that run", async () => {
  const spare = await fakeModel({ dialect: "anthropic" });
  const bot = await startBot({
    variables: { ...presetAt("anthropic", spare), NAHIDA_FALLBACK_MODELS: "claude-haiku-5-5" },
  });
  bot.model.respond(() => fail(503));
  expect(await bot.ask([["act", { value: "it" }]])).toBe("results: act did it");
  expect([bot.model.requests.length, spare.requests.length]).toEqual([1, 2]);

  await bot.api("PATCH", "/settings", { agent: { timeoutSeconds: 1 } });
  bot.model.respond(never);
  expect(await bot.ask("slow")).toBe("echo: slow");
  spare.respond(() => fail(401));
  expect(await bot.ask("slow")).toMatch(/took too long.*agent.timeoutSeconds/s);
});

test("/model chooses by button, name or tag, for this chat only, and a member only from the list", async () => {
  const models = { "test-model": {}, mini: { tags: ["cheap"] }, vectors: { tags: ["embedding"] } };
  const bot = await startBot({
    settings: { members: ["telegram:2"], providers: { "openai-compatible": { models } } },
  });
  const used = async (from = OWNER) => (await bot.ask("hi", { from })) && bot.model.requests.at(-1).model;
  await bot.ask("/model");
  const [message] = bot.telegram.sent;
  expect(message.buttons.map(({ label }) => label)).toEqual([
    "✓ openai-compatible/test-model",
    "openai-compatible/mini",
  ]);
  await bot.post(bot.telegram.press({ from: OWNER, message, data: message.buttons[1].data }));
  await bot.replies(2);
  expect([await used(), await used(2)]).toEqual(["mini", "test-model"]);

  expect(await bot.ask("/model test-modle")).toContain("Did you mean test-model?");
  expect(await bot.ask("/model openai-compatible/costly", { from: 2 })).toContain("There is no model");
  for (const [spec, model] of [
    ["reset", "test-model"],
    ["cheap", "mini"],
    ["openai-compatible/a/b", "a/b"],
    ["Test-Model", "test-model"],
  ]) {
    await bot.ask(`/model ${spec}`);
    expect(await used()).toBe(model);
  }
});

test("S11: signed thinking goes only to the model that wrote it, and a rejected signature is healed for good", async () => {
  const [claude, gpt] = await Promise.all([
    fakeModel({ dialect: "anthropic" }),
    fakeModel({ dialect: "openai" }),
  ]);
  for (const model of [claude, gpt]) model.respond(thinkingWithTools);
  const bot = await startBot({
    variables: { ...NO_MODEL, ...presetAt("anthropic", claude), ...presetAt("openai", gpt) },
  });
  const signatures = (request) => JSON.stringify(request.body).match(/"signature"/g)?.length ?? 0;
  for (const spec of ["claude-sonnet-5-6", "gpt-6-luna", "claude-sonnet-5-6"]) {
    await bot.ask(`/model ${spec}`);
    expect(await bot.ask(spec)).toBe(`done: ${spec}`);
  }
  expect(claude.requests.map(signatures)).toEqual([0, 1, 0, 1]);
  expect(gpt.requests.map(signatures)).toEqual([0, 0]);
  expect([...claude.rejections, ...gpt.rejections]).toEqual([]);

  const stale = fail(400, { message: "messages.1.content.0: Invalid `signature` in `thinking` block" });
  claude.respond((request) => (claude.requests.length === 5 ? stale : thinkingWithTools(request)));
  expect(await bot.ask("healing")).toBe("done: healing");
  await bot.settled();
  await bot.restart();
  expect(await bot.ask("healed")).toBe("done: healed");
  expect(claude.requests.slice(4).map(signatures)).toEqual([2, 0, 1, 2, 3]);
  expect(claude.rejections).toEqual([]);
});

test("S12: reasoning is stored and sent back, after a restart and in a run that no message started", async () => {
  const model = await fakeModel({ dialect: "deepseek" });
  const bot = await startBot({ variables: { ...NO_MODEL, ...presetAt("deepseek", model) } });
  model.respond(() =>
    model.requests.length === 1
      ? { reasoning: "A private plan.", ...call("later", { value: "1" }) }
      : never(),
  );
  await bot.send("go");
  await until(() => expect(model.requests).toHaveLength(2));
  await bot.restart({}, () => model.respond(() => ({ reasoning: "More thought.", text: "ok" })));

  expect(await bot.replies(2)).toEqual(["ok", "ok"]);
  const sentBack = ({ body }) => body.messages.flatMap((message) => message.reasoning_content ?? []);
  expect(model.requests.slice(2).map(sentBack)).toEqual([
    ["A private plan."],
    ["A private plan.", "More thought."],
  ]);
  expect(model.rejections).toEqual([]);
});

test("/reasoning sets the effort, and shows reasoning only when asked to", async () => {
  const model = await fakeModel({ dialect: "deepseek" });
  model.respond(() => ({ reasoning: "Let me *see*.", text: "Four." }));
  const bot = await startBot({ variables: { ...NO_MODEL, ...presetAt("deepseek", model) } });
  const answers = [];
  for (const choice of ["effort max", "off", "show", "reset"]) {
    await bot.ask(`/reasoning ${choice}`);
    answers.push(await bot.ask("2+2"));
  }
  expect(model.requests.map(({ body }) => body.reasoning_effort ?? body.thinking?.type)).toEqual([
    "max",
    "disabled",
    "disabled",
    undefined,
  ]);
  expect(answers).toEqual(["Four.", "Four.", "Let me *see*.\n\nFour.", "Four."]);
  expect(await bot.ask("/reasoning harder")).toContain("/reasoning effort minimal|low");
});

test.each([
  ["append", ["Thought 1.", "Thought 2.", "Thought 3."]],
  ["budget", ["Thought 3."]],
  ["strip", []],
])("the reasoning policy %s sends back %j", async (policy, expected) => {
  const model = await fakeModel({ dialect: "glm" });
  model.respond(() => ({ reasoning: `Thought ${model.requests.length}.`, text: "ok" }));
  const bot = await startBot({
    variables: { ...NO_MODEL, ...presetAt("glm", model) },
    settings: { reasoning: { policy, budgetTokens: 10 } },
  });
  for (const words of ["a", "b", "c", "d"]) await bot.ask(words);
  expect(model.requests[3].messages.flatMap((message) => message.reasoning || [])).toEqual(expected);
});

test("a refusal, an empty answer and one that is cut off are each told as what they are", async () => {
  const bot = await startBot();
  const answers = [
    "kept",
    { finish: "refusal" },
    { text: "" },
    { text: "```\nhalf", finish: "length" },
    "<think>Hidden.</think>Shown.",
  ];
  bot.model.respond(() => answers.shift());
  for (const words of ["first", "forbidden", "empty", "long"]) await bot.ask(words);
  await bot.replies(5);
  await bot.ask("think");
  expect(await bot.replies(6)).toEqual([
    "kept",
    expect.stringContaining("declined"),
    expect.stringContaining("empty answer"),
    "half",
    expect.stringContaining("cut off"),
    "Shown.",
  ]);
  const last = JSON.stringify(bot.model.requests.at(-1).messages);
  expect([last.includes("first"), last.includes("forbidden")]).toEqual([true, false]);
});

test("a silent reply sends nothing and is not kept as a turn, unless silence is switched off", async () => {
  const bot = await startBot();
  bot.model.respond(lastWords);
  await bot.send("NO_REPLY");
  await bot.settled();
  expect(await bot.ask("Noted. HEARTBEAT_OK")).toBe("Noted.");
  expect(await bot.ask("NO_REPLY is a token")).toBe("NO_REPLY is a token");
  expect(bot.model.requests[2].messages.filter(({ role }) => role === "assistant")).toMatchObject([
    { text: "Noted." },
  ]);
  await until(() => expect(bot.logged("run.finished")[0].outcome).toBe("quiet"));

  await bot.api("PATCH", "/settings", { agent: { silentReplies: false } });
  expect(await bot.ask("NO_REPLY")).toBe("NO_REPLY");
  expect(bot.model.requests[3].system).not.toContain("NO_REPLY");
});
