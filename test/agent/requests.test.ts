import * as fc from "fast-check";
import { expect, test } from "vitest";
import { age, cutAt, cutPoint } from "../../src/agent/cuts.ts";
import { viewFrom } from "../../src/agent/entries.ts";
import { frameFor } from "../../src/agent/frame.ts";
import { buildMessages } from "../../src/agent/request.ts";
import { unlistedModel } from "../../src/agent/routing.ts";
import { coreSettings } from "../../src/core/settings/schema.ts";
import { connect, PNG, PRESET_IDS, TOOLS } from "../providers/harness.ts";

const SEED = 20270103;
const chat = { channel: "telegram", id: "1", kind: "private" };

/** A history that grows as a session's does, with answers that the strict fakes have really signed. */
function conversation() {
  const providers = new Map();
  const world = {
    rows: [],
    view: viewFrom(1),
    runFrom: 1,
    files: {},
    window: 32_000,
    settings: {},
    preset: "anthropic",
    tools: true,
  };
  const nextSeq = () => (world.rows.at(-1)?.seq ?? 0) + 1;
  // Through JSON, as storage keeps it.
  const append = (entry) => world.rows.push({ seq: nextSeq(), entry: JSON.parse(JSON.stringify(entry)) });

  function current() {
    if (!providers.has(world.preset)) providers.set(world.preset, connect(world.preset));
    const connected = providers.get(world.preset);
    const [id, info] = Object.entries(connected.provider.models ?? {})[0] ?? ["some-model", {}];
    const model = { ...unlistedModel(world.preset, id), images: info.images ?? false, tools: world.tools };
    const settings = { ...coreSettings.parse(world.settings), plugins: {} };
    const prompt = {
      name: "Nahida",
      chat,
      files: world.files,
      rareTools: [],
      silentReplies: true,
      tools: TOOLS,
    };
    return { ...connected, settings, frame: frameFor(model, settings, prompt, world.window) };
  }

  async function ask(reply, view = world.view) {
    const { call, model, frame, settings } = current();
    world.view = age(world.rows, view, settings, world.runFrom);
    const built = await buildMessages(world.rows, world.view, frame, async ({ id }) =>
      id === "gone" ? undefined : PNG,
    );
    expect(built.tokens).toBeLessThanOrEqual(frame.fixed + frame.room);
    model.respond(() => reply);
    const { system, tools, maxOutputTokens } = frame;
    const response = await call({
      model: frame.model.id,
      system,
      tools,
      maxOutputTokens,
      messages: built.messages,
    }).catch(() => undefined);
    expect(model.rejections.map(({ reason }) => `${world.preset}: ${reason}`)).toEqual([]);
    if (response) {
      const { text, toolCalls, reasoning, native } = response;
      append({
        type: "assistant",
        text,
        toolCalls,
        reasoning,
        native,
        model: frame.model.spec,
        prefix: built.prefix,
      });
    }
    return { built, response };
  }
  return { world, append, ask, current, nextSeq };
}

const text = fc.oneof(
  { weight: 4, arbitrary: fc.lorem() },
  fc.string({ unit: "binary" }),
  fc.constantFrom(
    "",
    " \n",
    "\ud83d",
    "🙂".repeat(900),
    "很长的中文。".repeat(700),
    "long words ".repeat(2000),
  ),
);
const toolCall = fc.record(
  {
    name: fc.constantFrom("weather", "clock", "no.such tool", "9".repeat(80)),
    arguments: fc.constantFrom(
      '{"city":"Oslo"}',
      '{ "city": "Oslo" }',
      "",
      "[]",
      '{"cut',
      '{"a":"\\ud800"}',
      JSON.stringify({ city: "x ".repeat(9000) }),
    ),
    id: fc.constantFrom("call_1", "functions.weather:0", "x".repeat(70)),
  },
  { requiredKeys: ["name", "arguments"] },
);
const image = fc.record({
  id: fc.constantFrom("img_1", "gone"),
  mime: fc.constant("image/png"),
  bytes: fc.constantFrom(70, 4e6),
  tokens: fc.constantFrom(100, 1600),
});
const step = fc.record({
  type: fc.constant("step"),
  reply: fc.record(
    {
      text,
      reasoning: text.map((thought) => thought.toWellFormed()),
      toolCalls: fc.array(toolCall, { maxLength: 4 }),
    },
    { requiredKeys: [] },
  ),
  cut: fc.constantFrom(false, false, false, true),
  /** Those that are missing were interrupted. */
  results: fc.array(fc.option(text), { minLength: 4, maxLength: 4 }),
});
const change = fc.oneof(
  fc.record({ preset: fc.constantFrom(...PRESET_IDS) }),
  fc.record({ window: fc.integer({ min: 1024, max: 40_000 }) }),
  fc.record({ tools: fc.boolean() }),
  fc.record({ files: fc.record({ "USER.md": text }) }),
  fc.record({
    settings: fc.record({
      reasoning: fc.record({
        policy: fc.constantFrom("append", "budget", "strip"),
        budgetTokens: fc.nat(500),
      }),
      images: fc.record({
        policy: fc.constantFrom("cache_aware", "native_recent", "description_only"),
        maxCount: fc.integer({ min: 1, max: 5 }),
      }),
    }),
  }),
);
const action = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ type: fc.constant("user"), text, images: fc.array(image, { maxLength: 2 }) }),
  },
  { weight: 6, arbitrary: step },
  { weight: 2, arbitrary: fc.record({ type: fc.constant("change"), change }) },
  fc.record({ type: fc.constant("compact"), summary: text }),
  fc.record({ type: fc.constant("withdraw") }),
);

test.each(PRESET_IDS)("any history, at any budget, gives a request that %s accepts", async (preset) => {
  let replays = 0;
  const property = fc.asyncProperty(
    fc.array(action, { minLength: 5, maxLength: 25, size: "max" }),
    async (actions) => {
      const { world, append, ask, current, nextSeq } = conversation();
      world.preset = preset;
      for (const act of actions) {
        if (act.type === "user") {
          world.runFrom = nextSeq();
          append(act);
        } else if (act.type === "change") {
          Object.assign(world, act.change);
        } else if (act.type === "compact") {
          world.view = cutAt(world.view, cutPoint(world.rows, world.view, current().frame), act.summary);
        } else if (act.type === "withdraw") {
          world.view = {
            ...world.view,
            withdrawn: [...world.view.withdrawn, [world.runFrom, nextSeq() - 1]],
          };
        } else {
          const { built, response } = await ask({ ...act.reply, cut: act.cut || undefined });
          replays += Number(built.hasNative);
          // Results are stored as they come, not in the order of their calls.
          for (const call of [...(response?.toolCalls.keys() ?? [])].reverse()) {
            if (act.results[call] !== null)
              append({ type: "result", call, text: act.results[call], isError: false });
          }
        }
      }
    },
  );
  await fc.assert(property, {
    seed: SEED + PRESET_IDS.indexOf(preset),
    numRuns: Number(process.env.PROPERTY_RUNS ?? 25),
  });
  if (preset === "anthropic" || preset === "openai") expect(replays).toBeGreaterThan(5);
});

test.each(["openai-compatible", "openai", "anthropic"])(
  "S10: at every budget %s gets each call with its results, or neither",
  async (preset) => {
    const { world, append, ask } = conversation();
    world.preset = preset;
    for (let turn = 0; turn < 5; turn++) {
      append({ type: "user", text: `Question ${turn}` });
      await ask({
        reasoning: "Both are needed.",
        toolCalls: [
          { name: "weather", input: { city: "Oslo" } },
          { name: "clock", input: {} },
        ],
      });
      for (const call of [0, 1])
        append({ type: "result", call, text: `result ${turn} ${"words ".repeat(150)}`, isError: false });
      if (turn < 4) await ask("An answer.");
    }

    const { rows, view } = world;
    const sizes = new Set();
    for (let window = 1024; window < 8000; window += 97) {
      Object.assign(world, { window, rows: [...rows] });
      const { messages } = (await ask("Done.", view)).built;
      expect(messages.at(-1)).toMatchObject({ role: "tool", text: expect.stringContaining("result 4") });
      expect(JSON.stringify(messages)).toContain("Question 4");
      sizes.add(messages.length);
    }
    expect(Math.max(...sizes)).toBe(24);
    expect(Math.min(...sizes)).toBeLessThanOrEqual(4);
  },
);
