import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { caller, chunk, eventStream, replay, sse, streaming, user } from "./harness.ts";

const STOP = chunk({}, "stop");
const chat = (...events) => streaming("openai-compatible", events).call();
const served = (id, respond) => caller(id, async () => respond()).call();

/** The first answer, and the request body that replays it. */
async function roundTrip(id, events) {
  const { call, sent } = streaming(id, events);
  const response = await call();
  await call({ messages: [user("hi"), ...replay(response), user("and?")] });
  return { response, body: sent[1] };
}

describe("inline reasoning", () => {
  const answer = (pieces) => streaming("ollama", [...pieces.map((content) => chunk({ content })), STOP]);

  test.each([
    ["\n<think>a < b</think>\n\nYes", "Yes", "a < b"],
    ["<thinking>Hm</thinking><thought>m.</thought>Yes", "Yes", "Hmm."],
    ["<think>never closed </thi", "", "never closed </thi"],
    ["<think></think>Yes", "Yes", undefined],
    ["  <thin ice>", "  <thin ice>", undefined],
    ["<thi", "<thi", undefined],
    ["Write <think>x</think>.", "Write <think>x</think>.", undefined],
    ["```\n</think>\n```", "```\n</think>\n```", undefined],
  ])("%j gives the same answer wherever the stream is split", async (whole, text, reasoning) => {
    const cuts = fc.uniqueArray(fc.nat(whole.length)).map((list) => [0, ...list.sort((a, b) => a - b)]);
    const property = fc.property(cuts, async (starts) => {
      const { call, pieces } = answer(starts.map((start, at) => whole.slice(start, starts[at + 1])));
      const response = await call();
      expect([response.text, pieces.join(""), response.reasoning]).toEqual([text, text, reasoning]);
    });
    await fc.assert(property, { seed: 3, numRuns: 40 });
  });

  test("is taken out of the final answer when only the closing tag is sent", async () => {
    const { call } = answer(["They greet me.\n</th", "ink>\n\nHello."]);
    expect(await call()).toMatchObject({ text: "Hello.", reasoning: "They greet me." });
  });
});

describe("Chat Completions", () => {
  const hi = chunk({ content: "hi" });
  const hiStop = sse([hi, STOP]);

  test.each([
    ["has no [DONE]", () => eventStream(hiStop)],
    ["has no finish reason", () => eventStream(sse([hi, "[DONE]"]))],
    ["has an unknown finish reason", () => eventStream(sse([hi, chunk({}, "eos")]))],
    ["lacks its last blank line", () => eventStream(hiStop.trimEnd())],
    ["is cut inside the usage event", () => eventStream(`${hiStop}data: {"usage`)],
    ["has keep-alives", () => eventStream(`: wait\n\nevent: ping\ndata: ping\n\ndata:\n\n${hiStop}`)],
    ["is labelled as plain text", () => new Response(hiStop)],
    ["is not streamed", () => Response.json({ choices: [{ message: { content: "hi" } }] })],
    ["has its text in parts", () => eventStream(sse([chunk({ content: [{ text: "hi" }] }), STOP]))],
    [
      "repeats the message",
      () => eventStream(sse([hi, { choices: [{ message: { content: "hi" } }] }, STOP])),
    ],
    [
      "stays open after [DONE]",
      () =>
        eventStream(new ReadableStream({ start: (out) => out.enqueue(Buffer.from(sse([hi, "[DONE]"]))) })),
    ],
  ])("reads an answer that %s", async (_, respond) => {
    expect(await served("openai-compatible", respond)).toEqual({ text: "hi", toolCalls: [], finish: "stop" });
  });

  test("reads the older Workers AI form, which sends digits as numbers", async () => {
    expect((await chat({ response: "It is " }, { response: 0 }, "[DONE]")).text).toBe("It is 0");
  });

  const piece = (index, id, name, input) =>
    chunk({ tool_calls: [{ index, id, function: { name, arguments: input } }] });

  test.each([
    ["interleave", [piece(0, "a", "f", '{"x"'), piece(1, "b", "g", ""), piece(0, null, null, ":1}")]],
    ["all have index 0", [piece(0, "a", "f", '{"x":1}'), piece(0, "b", "g", "{}")]],
    ["repeat their names", [piece(0, "a", "f", '{"x"'), piece(0, "a", "f", ":1}"), piece(1, "b", "g")]],
    ["have no ids or indexes", [piece(null, "", "f", { x: 1 }), piece(null, "", "g", {})]],
  ])("tells apart tool calls that %s", async (_, events) => {
    const { toolCalls } = await chat(...events, STOP);
    expect(toolCalls).toMatchObject([
      { name: "f", arguments: '{"x":1}' },
      { name: "g", arguments: "{}" },
    ]);
    expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2);
  });

  test("runs no call of a refused answer, and gives none that was cut off empty arguments", async () => {
    expect((await chat(piece(0, "a", "f", "{}"), chunk({}, "content_filter"))).toolCalls).toEqual([]);
    expect((await chat(piece(0, "a", "f"), chunk({}, "length"))).toolCalls).toMatchObject([
      { arguments: "" },
    ]);
  });

  test("reports reasoning that used up the whole output cap", async () => {
    const response = await chat(chunk({ reasoning: "Hmm" }), chunk({}, "length"));
    expect(response).toMatchObject({ text: "", reasoning: "Hmm", finish: "length" });
  });

  test("joins a surrogate pair that was split, and mends a lone half", async () => {
    const halves = ["\ud83c", "\udf31", "\ud83c"].map((content) => chunk({ content }));
    expect((await chat(...halves, STOP)).text).toBe("🌱\ufffd");
  });

  test("sends OpenRouter's reasoning details back merged and in order", async () => {
    const summary = { type: "reasoning.summary", index: 0, format: "openai-responses-v1" };
    const encrypted = { type: "reasoning.encrypted", index: 0, id: "rs_1", data: "sealed" };
    const details = [{ ...summary, summary: "One " }, { ...summary, summary: "two." }, encrypted];
    const events = [...details.map((detail) => chunk({ reasoning_details: [detail] })), hi, STOP];
    const { response, body } = await roundTrip("openrouter", events);
    expect(response.reasoning).toBe("One two.");
    expect(body.messages[2].reasoning_details).toEqual([{ ...summary, summary: "One two." }, encrypted]);
  });
});

describe("Messages", () => {
  const stream = (content, stop_reason, usage?) => [
    { type: "message_start", message: { usage } },
    ...content.map((content_block, index) => ({ type: "content_block_start", index, content_block })),
    { type: "a_future_event" },
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 7 } },
    { type: "message_stop" },
  ];
  const thinking = (text, signature) => ({ type: "thinking", thinking: text, signature });
  const BLOCKS = [
    thinking("", "omitted"),
    { type: "redacted_thinking", data: "sealed" },
    { type: "text", text: "First. " },
    thinking("One.", "s1"),
    { type: "tool_use", id: "a", name: "f", input: { x: 1 } },
    thinking("Two.", "s2"),
    { type: "text", text: "Second." },
    { type: "tool_use", id: "b", name: "g", input: {} },
  ];

  test("sends empty, redacted and interleaved thinking back verbatim and in order", async () => {
    const { response, body } = await roundTrip("anthropic", stream(BLOCKS, "tool_use"));
    expect(response).toMatchObject({ text: "First. Second.", reasoning: "One.\n\nTwo." });
    expect(body.messages[1].content).toEqual(BLOCKS);
  });

  test("reads the same from a server that does not stream", async () => {
    const whole = await served("anthropic", () =>
      Response.json({ content: BLOCKS, stop_reason: "tool_use", usage: { output_tokens: 7 } }),
    );
    expect(whole).toEqual(await streaming("anthropic", stream(BLOCKS, "tool_use")).call());
  });

  test("does not replay thinking that the output cap cut off", async () => {
    const text = { type: "text", text: "So" };
    const { response, body } = await roundTrip("anthropic", stream([text, thinking("Hm", "")], "max_tokens"));
    expect(response.finish).toBe("length");
    expect(body.messages[1].content).toEqual([text]);
  });

  test("counts cache reads and writes as input", async () => {
    const usage = { input_tokens: 5, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };
    const response = await streaming("anthropic", stream([], "pause_turn", usage)).call();
    expect(response.usage).toEqual({ input: 125, output: 7, cached: 100, cacheWrite: 20, reasoning: 0 });
  });
});

describe("Responses", () => {
  const message = (id, phase, text) => ({
    type: "message",
    id,
    role: "assistant",
    status: "completed",
    phase,
    content: [{ type: "output_text", text, annotations: [] }],
  });
  const completed = (output) => [{ type: "response.completed", response: { status: "completed", output } }];

  test("sends every item back in order, each message with its phase", async () => {
    const output = [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
      message("msg_1", "commentary", "Looking."),
      { type: "reasoning", id: "rs_2", summary: [], encrypted_content: "sealed too" },
      message("msg_2", "final_answer", "Found."),
    ];
    const { response, body } = await roundTrip("openai", completed(output));
    expect(response.text).toBe("Looking.\n\nFound.");
    expect(body.input.slice(1, -1)).toEqual(output.with(1, message("msg_1", "commentary", "Looking.\n\n")));
  });

  test("replays reasoning that came in the clear", async () => {
    const content = [{ type: "reasoning_text", text: "Hmm." }];
    const output = [
      { type: "reasoning", id: "rs_1", summary: [], content },
      message("msg_1", undefined, "Hi."),
    ];
    const { response, body } = await roundTrip("responses-compatible", completed(output));
    expect(response.reasoning).toBe("Hmm.");
    expect(body.input.slice(1, -1)).toEqual(output);
  });

  test("reads an answer that is not streamed", async () => {
    const whole = { status: "completed", output: [message("msg_1", undefined, "Hi.")] };
    expect((await served("openai", () => Response.json(whole))).text).toBe("Hi.");
  });
});
