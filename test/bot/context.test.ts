import { expect, test } from "vitest";
import {
  call,
  fakeModel,
  lastWords,
  MODEL_KEY,
  never,
  obedient,
  resultsOf,
  startBot,
  until,
} from "./harness.ts";

const isSummary = ({ system }) => system.includes("running summary");
const chatRequests = (model) => model.requests.filter((request) => !isSummary(request));
const summarising = (request) => (isSummary(request) ? "They counted turns." : "ok");
const declared = (models) => ({ providers: { "openai-compatible": { models } } });
const filler = (turn) => `turn ${turn} ${"some more words ".repeat(40)}`;

test("an owner's first hi takes at most 10 KB with every default plugin on", async () => {
  const bot = await startBot({ standard: true });
  await bot.ask("hi");
  expect(bot.model.requests[0].bytes).toBeLessThanOrEqual(10_000);
});

test.each([
  ["openai-compatible", "messages"],
  ["openai", "input"],
  ["anthropic", "messages"],
])("over 50 turns on %s each request extends the one before it, except at a cut", async (dialect, list) => {
  const model = await fakeModel({ dialect });
  model.respond((request) => {
    if (isSummary(request)) return `Summary ${model.requests.length}.`;
    const wantsTool = /^turn \d*[05] /.test(lastWords(request)) && resultsOf(request).length === 0;
    return {
      reasoning: "Hm.",
      ...(wantsTool ? call("workspace_read", { path: "USER.md" }) : { text: "ok" }),
    };
  });
  const providers = {
    p: { type: dialect, baseUrl: model.url, apiKey: MODEL_KEY, models: { m: { contextTokens: 100_000 } } },
  };
  const bot = await startBot({
    standard: true,
    settings: { providers, model: "p/m", context: { maxTokens: 8000 } },
  });
  for (let turn = 0; turn < 50; turn++) {
    await bot.ask(filler(turn), { date: 1_800_000_000 + turn * 3600 });
    if (turn === 25) await bot.settled().then(() => bot.restart());
  }

  const bodies = chatRequests(model).map(({ body: { [list]: items, ...rest } }) =>
    JSON.stringify([rest, items]).slice(0, -2),
  );
  const breaks = bodies.slice(1).filter((body, at) => !body.startsWith(bodies[at]));
  expect(breaks.length).toBeGreaterThan(0);
  expect(breaks.length).toBeLessThanOrEqual(4);
  expect(breaks).toHaveLength(new Set(bodies.flatMap((body) => body.match(/Summary \d+/) ?? [])).size);
  expect(model.rejections).toEqual([]);
});

test("a summary is written after the reply, by the cheap model, in pieces that fit its window", async () => {
  const small = await fakeModel({ contextTokens: 2000 });
  const gate = Promise.withResolvers();
  small.respond(() => gate.promise.then(() => `Summary ${small.requests.length}.`));
  const cheap = {
    type: "openai-compatible",
    baseUrl: small.url,
    apiKey: MODEL_KEY,
    models: { small: { contextTokens: 2000, tags: ["cheap"] } },
  };
  const bot = await startBot({
    standard: true,
    settings: { providers: { cheap }, context: { maxTokens: 10_000 } },
  });
  bot.model.respond(summarising);
  for (let turn = 0; small.requests.length === 0 && turn < 60; turn++) await bot.ask(filler(turn));
  expect(await bot.ask("not kept waiting")).toBe("ok");
  gate.resolve();
  await until(() => expect(bot.logged("context.cut")).toMatchObject([{ summarised: true }]));

  await bot.ask("after");
  const sent = JSON.stringify(bot.model.requests.at(-1).messages);
  expect(small.requests.length).toBeGreaterThan(2);
  expect(small.requests[1].lastUserText).toContain("Summary 1.");
  expect(sent).toContain(`Summary ${small.requests.length}.`);
  expect([sent.includes("turn 0 "), sent.includes("not kept waiting")]).toEqual([false, true]);
  expect(small.rejections).toEqual([]);
});

test("if summarising fails the window slides, and Chinese text never overflows the model", async () => {
  const bot = await startBot({
    standard: true,
    model: { contextTokens: 6000 },
    settings: declared({ "test-model": { contextTokens: 6000 } }),
  });
  bot.model.respond((request) => (isSummary(request) ? { error: { status: 500 } } : "好的"));
  for (let turn = 0; turn < 20; turn++)
    expect(await bot.ask(`第${turn}轮${"今天天气很好".repeat(80)}`)).toBe("好的");
  expect(await bot.ask("很长".repeat(2000))).toBe("好的");
  await until(() => expect(bot.logged("context.cut").at(-1)).toMatchObject({ summarised: false }));
});

test.each(["openai-compatible", "openai", "anthropic", "glm", "groq"])(
  "an overflow on %s is recovered from, and not met again at once",
  async (dialect) => {
    const model = await fakeModel({ dialect, contextTokens: 7000 });
    model.respond(summarising);
    const providers = {
      p: {
        type: dialect,
        baseUrl: model.url,
        apiKey: MODEL_KEY,
        models: { m: { contextTokens: 200_000, maxOutputTokens: 1000 } },
      },
    };
    const bot = await startBot({ standard: true, settings: { providers, model: "p/m" } });
    for (let turn = 0; turn < 20; turn++) expect(await bot.ask(filler(turn).repeat(4))).toBe("ok");
    expect(new Set(model.rejections.map(({ kind }) => kind))).toEqual(new Set(["overflow"]));
    expect(model.rejections.length).toBeLessThanOrEqual(3);
  },
);

test("a history that the provider keeps rejecting is left out, and the chat goes on", async () => {
  const bot = await startBot();
  await bot.ask("poison");
  const rejects = (request) => JSON.stringify(request.messages).includes("poison");
  bot.model.respond((request) =>
    rejects(request) ? { error: { status: 400, message: "Bad input." } } : obedient(request),
  );
  expect(await bot.ask("one")).toContain("rejected this request");
  await bot.send("two");
  expect((await bot.replies(4)).slice(2)).toEqual([expect.stringContaining("left them out"), "echo: two"]);
  expect(await bot.ask("three")).toBe("echo: three");
});

test("a provider that rejects everything costs the chat none of its history", async () => {
  const bot = await startBot();
  await bot.ask("precious");
  bot.model.respond(() => ({ error: { status: 404, message: "No such model." } }));
  for (const words of ["one", "two", "three"]) await bot.ask(words);
  bot.model.respond(obedient);
  await bot.ask("back");
  expect(bot.model.requests.at(-1).messages[0].text).toContain("precious");
});

test("/context itemises the prompt, and /compact replaces the conversation with a summary", async () => {
  const bot = await startBot();
  bot.model.respond(summarising);
  expect(await bot.ask("/compact")).toContain("nothing to summarise");
  for (const turn of [1, 2, 3]) await bot.ask(filler(turn));
  expect(await bot.ask("/context")).toMatch(
    /^About [\d,]+ of 25,804 tokens.*AGENTS.md: \d+.*Tools \(\d+\).*Summary: 0.*Messages \(6\)/s,
  );
  expect(await bot.ask("/compact")).toContain("I have summarised");
  await bot.ask("next");
  expect(bot.model.requests.at(-1).messages).toMatchObject([
    { text: expect.stringMatching(/They counted turns.*next/s) },
  ]);
});

test.each([false, true])(
  "a long result is clipped and can be read on, by this chat alone (bucket: %s)",
  async (bucket) => {
    const bot = await startBot({ bucket, variables: { NAHIDA_ACCESS: "open" } });
    const long = Array.from({ length: 150_000 }, (_, n) => `行 ${n}\n`).join("");
    bot.probe.respond = () => long;
    bot.model.respond((request) => (resultsOf(request).length > 0 ? "ok" : obedient(request)));
    const resultOf = async (calls, options) =>
      (await bot.ask(calls, options)) && resultsOf(bot.model.requests.at(-1))[0];
    const clipped = await resultOf([["act"]]);
    const input = JSON.parse(/result_read with (\{.*?\})/.exec(clipped)[1]);
    expect(clipped.length).toBeLessThan(13_000);
    expect(clipped).toMatch(/^行 0\n.*行 149999$/ms);
    expect(await resultOf([["result_read", input]])).toContain(long.slice(input.offset, input.offset + 5000));
    expect(await resultOf([["result_read", { ...input, offset: long.length - 20 }]])).toContain(
      long.slice(-20),
    );
    expect(await resultOf([["result_read", input]], { from: 2 })).toContain("no clipped text");
    await bot.ask("/reset");
    expect(await resultOf([["result_read", input]])).toContain("no clipped text");
  },
);

test("S13: with 200 MB stored, a waking session reads a recent slice and serves its alarm and a message", {
  timeout: 90_000,
}, async () => {
  const bot = await startBot({ settings: { context: { summaries: false } } });
  await bot.ask("first");
  const rows = `WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i + 1 FROM n WHERE i < ?)
    INSERT INTO history SELECT i, 1, 'old', 0, json_object('type', 'user', 'text', 'row ' || i || ' ' || hex(zeroblob(5000)),
      'images', json('[{"id":"img_00000000","mime":"image/png","bytes":3000000,"tokens":1600}]')) FROM n`;
  await bot.settled();
  await bot.restart();
  for (let from = 3; from < 20_000; from += 2000) await bot.sql("telegram:1", rows, from, from + 1999);
  // Reading any of the old rows would now fail.
  await bot.sql("telegram:1", "UPDATE history SET entry = 'unreadable' WHERE seq % 500 = 0 AND seq < 18000");
  expect(
    (await bot.sql("telegram:1", "SELECT total(octet_length(entry)) AS bytes FROM history"))[0].bytes,
  ).toBeGreaterThan(200e6);

  await bot.restart({}, () => bot.model.respond(never));
  await bot.send("by the alarm");
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await bot.restart({}, () => bot.model.respond(obedient));
  expect((await bot.replies(2))[1]).toBe("echo: by the alarm");
  expect(await bot.ask("by message")).toBe("echo: by message");
  expect(bot.model.requests.at(-1).bytes).toBeLessThan(100_000);
});

test("a history that the model keeps refusing is left out, unless the new message is refused too", async () => {
  const bot = await startBot();
  await bot.ask("poison");
  bot.model.respond((request) =>
    JSON.stringify(request.messages).includes("poison") ? { finish: "refusal" } : obedient(request),
  );
  for (const words of ["one", "more poison"]) expect(await bot.ask(words)).toContain("declined");
  expect(await bot.ask("/context")).toContain("Messages (2)");
  await bot.send("two");
  expect((await bot.replies(6)).slice(4)).toEqual([expect.stringContaining("left them out"), "echo: two"]);
});

test("/stop frees a chat that waits for a summary, in a run or in /compact", async () => {
  const bot = await startBot({ standard: true, settings: { context: { maxTokens: 3000 } } });
  bot.model.respond((request) => (isSummary(request) ? never() : "ok"));
  // Short turns, so that the summary is begun well before one of them has to wait for it.
  for (let turn = 0; !bot.model.requests.some(isSummary); turn++) await bot.ask(filler(turn).slice(0, 60));
  for (const words of [filler(0).repeat(6), "/compact"]) {
    await bot.send(words);
    expect(await bot.ask("/stop")).toBe("Stopped.");
  }
  await bot.ask("/new");
  expect(await bot.ask("hello")).toBe("ok");
});
