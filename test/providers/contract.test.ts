import * as fc from "fast-check";
import { REASONING_LEVELS } from "nahida-sdk";
import { describe, expect, test, vi } from "vitest";
import { PROVIDERS } from "../../src/plugins/providers/index.ts";
import { aiBinding } from "../servers/model.ts";
import { caller, connect, eventStream, failureOf, PNG, replay, TOOLS, user } from "./harness.ts";

const TOOL_TURN = {
  reasoning: "Two things to look up.",
  text: "One moment.",
  toolCalls: [{ name: "weather", input: { city: "须弥" } }, { name: "clock" }],
  chunkChars: 3,
};

describe.each(PROVIDERS)("$id", ({ id, auth, models = { "some-model": { images: true } } }) => {
  // Gemini's compatible endpoint shows no reasoning unless asked in a field of its own.
  const showsReasoning = id !== "gemini";

  test("streams an answer and reports normalised usage", async () => {
    const { model, call, pieces } = connect(id);
    const usage = { input: 120, output: 30, cached: 100, reasoning: 12 };
    model.respond(() => ({ text: " 你好, world 🌱", chunkChars: 2, usage }));
    const response = await call({ cacheKey: "session" });
    expect(response).toMatchObject({ text: " 你好, world 🌱", toolCalls: [], finish: "stop" });
    expect(response.usage).toEqual({ ...usage, cacheWrite: 0 });
    expect(pieces.join("")).toBe(response.text);
    expect(pieces.length).toBeGreaterThan(3);
    expect(model.requests).toMatchObject([{ system: "Be brief.", lastUserText: "hi", tools: [] }]);
  });

  test("reports no usage when the provider gives none", async () => {
    const { model, call } = connect(id);
    model.respond(() => ({ text: "ok", usage: null }));
    expect(await call({ system: "" })).not.toHaveProperty("usage");
  });

  test("carries parallel tool calls and their reasoning through a round", async () => {
    const { model, call, pieces } = connect(id);
    model.respond(() => TOOL_TURN);
    const first = await call({ tools: TOOLS, reasoning: "on" });
    expect(first.toolCalls).toEqual([
      { id: "call_1", name: "weather", arguments: '{"city":"须弥"}' },
      { id: "call_2", name: "clock", arguments: "{}" },
    ]);
    expect(pieces.join("")).toBe("One moment.");
    expect(first.reasoning).toBe(showsReasoning ? TOOL_TURN.reasoning : undefined);
    expect(JSON.stringify(first.native) ?? "").not.toMatch(/Two things|One moment|须弥/);

    await call({ tools: TOOLS, reasoning: "on", messages: [user("hi"), ...replay(first), user("and?")] });
    const replays = !["gemini", "groq", "ollama", "workers-ai"].includes(id);
    expect(model.requests[1].messages).toEqual([
      { role: "user", text: "hi" },
      {
        role: "assistant",
        text: "One moment.",
        reasoning: replays ? TOOL_TURN.reasoning : undefined,
        toolCalls: [
          { id: "call_1", name: "weather", input: { city: "须弥" } },
          { id: "call_2", name: "clock", input: {} },
        ],
      },
      { role: "tool", callId: "call_1", text: "done" },
      { role: "tool", callId: "call_2", text: "done" },
      { role: "user", text: "and?" },
    ]);
  });

  test.each([
    ["its native payload is gone", { native: undefined }],
    ["its reasoning was stripped", { reasoning: undefined }],
    ["its reasoning was clipped", { reasoning: "Two" }],
    ["both are gone", { native: undefined, reasoning: undefined }],
    ["its text was removed", { text: "" }],
    ["its native payload is unreadable", { native: "junk" }],
  ])("goes on with a tool round when %s", async (_, changes) => {
    for (const name of Object.keys(models)) {
      const { model, call } = connect(id);
      const request = { model: name, tools: TOOLS, reasoning: "high" };
      model.respond(() => TOOL_TURN);
      await call({ ...request, messages: [user("hi"), ...replay(await call(request), changes)] });
      expect(model.requests[1].messages).toHaveLength(4);
    }
  });

  test("sends every reasoning level in a form that each model accepts", async () => {
    const { model, call } = connect(id);
    for (const name of Object.keys(models)) {
      for (const reasoning of REASONING_LEVELS) {
        for (const maxOutputTokens of [5, 2048, 16_000])
          await call({ model: name, reasoning, maxOutputTokens });
      }
    }
    expect(model.rejections).toEqual([]);
    const bodyAt = (level) => model.requests[REASONING_LEVELS.indexOf(level) * 3 + 2].body;
    expect(bodyAt("off")).not.toEqual(bodyAt("high"));
  });

  test("sends requests that each extend the one before, byte for byte", async () => {
    const { model, call } = connect(id);
    const messages = [user("hi")];
    for (const answer of ["Hello.", TOOL_TURN, { reasoning: "So.", text: "Sunny." }, "Bye.", "Bye."]) {
      model.respond(() => answer);
      const response = await call({ messages, tools: TOOLS, cacheKey: "session" });
      messages.push(...replay(response));
      if (response.toolCalls.length === 0) messages.push(user("and?"));
    }
    // A cache mark moves with the end of the history, and is no part of what is cached.
    const texts = model.requests.map(({ body }) =>
      JSON.stringify(body, (key, value) => (key === "cache_control" ? undefined : value)),
    );
    for (const [at, text] of texts.slice(0, -1).entries()) {
      const open = text.slice(0, -"]}".length);
      expect(texts[at + 1].slice(0, open.length)).toBe(open);
    }
  });

  test("reads an answer that arrives a byte at a time, with CRLF line ends", async () => {
    const { model, connection } = connect(id);
    model.respond(() => ({ ...TOOL_TURN, text: "稍等 🌱", chunkChars: undefined }));
    const fetch = async (url, init) => {
      const text = await (await model.fetch(url, init)).text();
      const bytes = [...Buffer.from(text.replaceAll("\n", "\r\n"))];
      return eventStream(ReadableStream.from(bytes.map((byte) => Uint8Array.of(byte))));
    };
    const { call } = caller(id, fetch, { ...connection, ai: aiBinding({ ...model, fetch }) });
    expect(await call({ tools: TOOLS })).toMatchObject({
      text: "稍等 🌱",
      toolCalls: [{ arguments: '{"city":"须弥"}' }, { arguments: "{}" }],
    });
  });

  test("lets no tool be called when the choice is none", async () => {
    const { model, call } = connect(id);
    await call({ tools: TOOLS, toolChoice: "none" });
    await call({ tools: [], toolChoice: "none" });
    const [{ tools, toolChoice }] = model.requests;
    expect(toolChoice === "none" || tools.length === 0).toBe(true);
  });

  test.runIf(Object.values(models).some((info) => info.images))(
    "sends images to models that see",
    async () => {
      const { model, call } = connect(id);
      const content = [
        { type: "text", text: "What is this?" },
        { type: "image", mime: "image/png", base64: PNG },
      ];
      for (const [name, info] of Object.entries(models)) {
        if (!info.images) continue;
        await call({ model: name, messages: [{ role: "user", content }], cacheKey: "session" });
        expect(model.requests.at(-1).messages[0].images).toEqual([{ mime: "image/png", base64: PNG }]);
      }
    },
  );

  test("tells an answer cut at the cap, and a refusal, from a finished one", async () => {
    const { model, call } = connect(id);
    model.respond(() => ({ text: "Once upon", finish: "length" }));
    expect(await call()).toMatchObject({ text: "Once upon", finish: "length" });
    model.respond(() => ({ text: "I can't help with that.", finish: "refusal" }));
    expect(await call()).toMatchObject({ text: "I can't help with that.", finish: "refusal" });
    model.respond(() => ({ finish: "refusal" }));
    expect(await call()).toMatchObject({ text: "", finish: "refusal" });
    model.respond(() => "");
    expect(await call()).toMatchObject({ text: "", finish: "stop" });
  });

  test("hands over broken arguments as the model wrote them", async () => {
    const { model, call } = connect(id);
    model.respond(() => ({ toolCalls: [{ name: "weather", arguments: '{"city": "Su' }], finish: "length" }));
    expect((await call({ tools: TOOLS })).toolCalls).toMatchObject([{ arguments: '{"city": "Su' }]);
  });

  test("keeps inline reasoning out of the answer", async () => {
    const { model, call, pieces } = connect(id);
    model.respond(() => ({ text: "<think>Hmm.</think>\n\nUse a <think> tag.", chunkChars: 1 }));
    expect(await call()).toMatchObject({ text: "Use a <think> tag.", reasoning: "Hmm." });
    expect(pieces.join("")).toBe("Use a <think> tag.");
  });

  test("fails a stream that ends before its terminal event", async () => {
    const { model, call } = connect(id);
    model.respond(() => ({ ...TOOL_TURN, cut: true }));
    expect((await failureOf(call({ tools: TOOLS }))).kind).toBe("unavailable");
  });

  test("stops reading an answer that is too long", async () => {
    const { model, call, pieces } = connect(id);
    model.respond(() => ({ text: "x".repeat(500_000), chunkChars: 50_000, cut: true }));
    const { text, finish } = await call();
    expect(finish).toBe("length");
    expect(text.length).toBeGreaterThan(399_000);
    expect(text.length).toBeLessThanOrEqual(400_000);
    expect(pieces.join("")).toBe(text);
  });

  test("recognises the provider's own overflow error", async () => {
    const { call } = connect(id, { contextTokens: 1000 });
    await call({ messages: [user("word".repeat(900))] });
    expect((await failureOf(call({ messages: [user("草".repeat(1100))] }))).kind).toBe("overflow");
  });

  test.runIf(auth !== "ai-binding")("recognises a wrong key", async () => {
    expect((await failureOf(connect(id, {}, { apiKey: "wrong" }).call())).kind).toBe("auth");
  });

  test("makes one attempt, and reports the status, the server's words and the wait", async () => {
    const { model, call } = connect(id);
    model.respond(() => ({ error: { status: 429, message: "Slow down.", headers: { "retry-after": "7" } } }));
    expect(await failureOf(call())).toMatchObject({
      kind: "rate_limit",
      retryAfterMs: 7000,
      message: "The provider answered 429: Slow down.",
    });
    model.respond(() => ({ error: { status: 503 } }));
    expect((await failureOf(call())).kind).toBe("unavailable");
    expect(model.requests).toHaveLength(2);
  });

  test.each([
    ["before the answer", () => new Promise(() => {}), 0],
    ["during the answer", () => ({ text: "a".repeat(1000), chunkChars: 1, chunkDelayMs: 2 }), 1],
  ])("rejects with the signal's reason when stopped %s", async (_, responder, heard) => {
    const { model, call, pieces } = connect(id);
    const stop = new AbortController();
    model.respond(responder);
    const outcome = call({}, stop.signal).catch((error) => error);
    await vi.waitUntil(() => model.requests.length === 1 && pieces.length >= heard, {
      interval: 2,
      timeout: 10_000,
    });
    stop.abort("stopped");
    expect(await outcome).toBe("stopped");
    expect(model.requests[0].aborted).toBe(true);
  });

  test("is accepted at every step of random conversations with cuts and model switches", async () => {
    const step = fc.record({
      model: fc.constantFrom(...Object.keys(models)),
      reasoning: fc.constantFrom(undefined, ...REASONING_LEVELS),
      thinks: fc.boolean(),
      text: fc.constantFrom("", "\n\n", "Fine."),
      calls: fc.nat(2),
      interjects: fc.boolean(),
      before: fc.constantFrom("nothing", "nothing", "nothing", "cut", "strip"),
    });
    const conversation = fc.property(fc.array(step, { minLength: 3, maxLength: 8 }), async (steps) => {
      const { model, call } = connect(id);
      let system = "Be brief.";
      let history = [user("hi")];
      for (const [at, { before, thinks, text, calls, interjects, ...request }] of steps.entries()) {
        if (before === "cut") system += " Really.";
        if (before === "cut") history = history.map((message) => ({ ...message, native: undefined }));
        if (before === "strip") history = history.map((message) => ({ ...message, reasoning: undefined }));
        model.respond(() => ({
          reasoning: thinks ? `Thought ${at}.` : "",
          text: calls > 0 ? text : "Done.",
          toolCalls: Array.from({ length: calls }, () => ({ name: "clock" })),
        }));
        const messages = history.map((old) =>
          old.by === request.model ? old : { ...old, native: undefined },
        );
        const response = await call({ ...request, system, messages, tools: TOOLS, cacheKey: "session" });
        history.push(...replay(response, { by: request.model }));
        if (calls === 0 || interjects) history.push(user(`Message ${at}`));
      }
      expect(model.requests).toHaveLength(steps.length);
    });
    await fc.assert(conversation, { seed: 3, numRuns: 30 });
  });
});
