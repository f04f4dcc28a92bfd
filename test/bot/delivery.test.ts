import { expect, test } from "vitest";
import { call, lastWords, never, OWNER, obedient, resultsOf, startBot, until } from "./harness.ts";

const refuse = (error_code, description, parameters) => ({ error_code, description, parameters });

test("a message gets the model's answer, after a tool call", async () => {
  const bot = await startBot({ standard: true });
  expect(await bot.ask("hello")).toBe("echo: hello");
  expect(
    await bot.ask([
      ["workspace_write", { path: "a.md", content: "milk" }],
      ["workspace_read", { path: "a.md" }],
    ]),
  ).toBe("results: Wrote a.md. | milk");
});

test("S1: markup characters show as typed, and arrive once as plain text if formatting is refused", async () => {
  const bot = await startBot();
  const shown = "From: Ann <ann@example.com> & 1 < 2";
  bot.model.respond(() => "**From: Ann <ann@example.com>** & 1 < 2");
  expect(await bot.ask("one")).toBe(shown);
  expect(bot.telegram.sent[0].entities).toContainEqual(expect.objectContaining({ type: "bold" }));

  bot.telegram.intercept(
    ({ payload }) => payload.parse_mode && refuse(400, "Bad Request: can't parse entities"),
  );
  await bot.send("two");
  await bot.settled();
  expect(bot.telegram.sent.slice(1)).toMatchObject([{ text: shown, entities: [] }]);
});

test.each([
  [
    "60 lines",
    Array.from({ length: 60 }, (_, n) => `total_${n} = compute(${n}, "some argument")`).join("\n"),
  ],
  ["one line of 9,000 characters", "x=1;".repeat(2250)],
])("S2: prose and a code block of %s arrive whole, in order and within Telegram's rates", async (_, code) => {
  const bot = await startBot({ rateLimits: true });
  const prose = "Some words go here. ".repeat(195).trim();
  bot.model.respond(() => `${prose}\n\n\`\`\`python\n${code}\n\`\`\``);
  await bot.send("go");
  await bot.settled();

  const { sent } = bot.telegram;
  const blocks = sent.flatMap(({ text, entities }) =>
    entities.map((entity) => ({ ...entity, text: text.substr(entity.offset, entity.length) })),
  );
  expect(sent.length).toBeGreaterThan(1);
  expect(blocks.every(({ type, language }) => type === "pre" && language === "python")).toBe(true);
  expect(blocks.map((block) => block.text).join(code.includes("\n") ? "\n" : "")).toBe(code);
  expect(sent[0].text).toContain(prose);
});

test("S14: an update that is delivered again, even after a restart, is answered once", async () => {
  const bot = await startBot();
  const update = bot.telegram.message({ from: OWNER, text: "once", updateId: 100 });
  expect(await Promise.all([bot.post(update), bot.post(update)])).toEqual([200, 200]);
  await bot.settled();
  await bot.restart();
  expect(await bot.post(update)).toBe(200);
  await bot.settled();
  expect(await bot.replies(1)).toEqual(["echo: once"]);
  expect(bot.model.requests).toHaveLength(1);
});

test("S15: killed during the model call, the bot answers after a restart and repeats no finished tool", async () => {
  const bot = await startBot();
  bot.model.respond((request) => (resultsOf(request).length > 0 ? never() : call("act", { value: "it" })));
  await bot.send("go");
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await bot.restart({}, () => bot.model.respond(obedient));
  expect(await bot.replies(1)).toEqual(["results: act did it"]);
  expect(bot.probe.calls).toHaveLength(1);
});

test("S15: killed just before the send, the bot sends after a restart and calls no model", async () => {
  const bot = await startBot();
  bot.telegram.intercept(({ method }) => (method === "sendMessage" ? never() : undefined));
  await bot.send("go");
  await until(() => expect(bot.telegram.calls.map(({ method }) => method)).toContain("sendMessage"));
  await bot.restart({}, () => bot.telegram.intercept());
  expect(await bot.replies(1)).toEqual(["echo: go"]);
  expect(bot.model.requests).toHaveLength(1);
});

test("after a reset a retry-safe tool runs again, and any other is reported as interrupted", async () => {
  const bot = await startBot();
  bot.probe.respond = ({ value }) => (value === "quick" ? "done" : never());
  await bot.send([
    ["act", { value: "quick" }],
    ["act", { value: "slow" }],
    ["look", { value: "slow" }],
  ]);
  await until(async () => expect(await bot.sql("telegram:1", "SELECT seq FROM history")).toHaveLength(3));
  await until(() => expect(bot.probe.calls).toHaveLength(3));
  await bot.restart({}, () => Object.assign(bot.probe, { respond: () => "again" }));
  expect((await bot.replies(1))[0]).toMatch(/^results: done \| Interrupted, outcome unknown.* \| again$/);
  expect(bot.probe.calls.slice(3)).toEqual([{ name: "look", value: "slow" }]);
});

test("after three resets with no step the run is given up, and the chat goes on", async () => {
  const bot = await startBot();
  bot.model.respond(never);
  await bot.send("doomed");
  for (const tries of [1, 2, 3]) {
    await until(() => expect(bot.model.requests).toHaveLength(tries));
    await bot.restart();
  }
  expect((await bot.replies(1))[0]).toContain("given up");
  bot.model.respond(obedient);
  expect(await bot.ask("next")).toBe("echo: next");
  expect(bot.model.requests).toHaveLength(4);
});

test("messages sent during a run join its next step, or are answered together after it", async () => {
  const bot = await startBot();
  const gates = [Promise.withResolvers(), Promise.withResolvers()];
  bot.model.respond(
    (request) => gates[bot.model.requests.length - 1]?.promise ?? `then: ${lastWords(request)}`,
  );
  await bot.send("first");
  await bot.send("second");
  gates[0].resolve(call("act"));
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await bot.send("third");
  await bot.send("fourth");
  gates[1].resolve("both");

  expect(await bot.replies(2)).toEqual(["both", "then: fourth"]);
  const [one, two, three] = bot.model.requests.map((request) => request.lastUserText);
  expect(one).not.toContain("second");
  expect(two).toContain("second");
  expect(three).toMatch(/third[\s\S]*fourth/);
});

test("a send that fails waits as long as it is told, and later parts stay behind it", async () => {
  const bot = await startBot();
  const failures = [
    refuse(429, "Too Many Requests: retry after 1", { retry_after: 1 }),
    refuse(502, "Bad Gateway"),
  ];
  const times = [];
  bot.telegram.intercept(({ method }) =>
    method === "sendMessage" && times.push(Date.now()) ? failures.shift() : undefined,
  );
  await bot.send("first");
  await until(() => expect(times).toHaveLength(1));
  await bot.send("second");
  expect(await bot.replies(2)).toEqual(["echo: first", "echo: second"]);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
});

test("a reply that can never be delivered is kept and counted, and holds up no other", async () => {
  const bot = await startBot();
  bot.telegram.intercept(
    ({ payload }) => payload.text === "echo: lost" && refuse(403, "Forbidden: bot was blocked by the user"),
  );
  await bot.send("lost");
  await bot.settled();
  expect(await bot.ask("/status")).toContain("could not be delivered: 1");
});

test("while D1 is down a known chat keeps its message, a new one is asked to deliver again", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open" } });
  await bot.ask("before");
  await bot.d1("ALTER TABLE people RENAME TO away");
  await bot.send("during");
  const stranger = bot.telegram.message({ from: 2, text: "new" });
  expect(await bot.post(stranger)).toBe(503);

  await bot.d1("ALTER TABLE away RENAME TO people");
  expect(await bot.post(stranger)).toBe(200);
  expect(await bot.replies(2)).toEqual(["echo: before", "echo: during"]);
  expect(await bot.replies(1, 2)).toEqual(["echo: new"]);
});

test("a full inbox refuses the delivery, so that Telegram keeps it, and /stop still gets through", async () => {
  const bot = await startBot();
  bot.model.respond(never);
  for (let count = 0; count <= 200; count++) await bot.send(`message ${count}`);
  expect(await bot.post(bot.telegram.message({ from: OWNER, text: "one too many" }))).toBe(503);
  bot.model.respond(obedient);
  await bot.send("/stop");
  await bot.settled();
  expect((await bot.replies(2)).at(-1)).toBe("echo: message 200");
});

test("the chat shows typing while the model thinks", async () => {
  const bot = await startBot();
  bot.model.respond(() =>
    until(() => expect(bot.telegram.calls[0].method).toBe("sendChatAction")).then(() => "done"),
  );
  expect(await bot.ask("think")).toBe("done");
});

// It takes five minutes, so it runs only on request: NAHIDA_SLOW_TESTS=1 npm test
test.runIf(process.env.NAHIDA_SLOW_TESTS)(
  "a model that takes five minutes gets its reply through",
  { timeout: 400_000 },
  async () => {
    const bot = await startBot();
    bot.model.respond(() => ({ text: "at last", delayMs: 300_000 }));
    await bot.send("take your time");
    expect(await bot.replies(1, OWNER, 330_000)).toEqual(["at last"]);
    expect(bot.model.requests).toHaveLength(1);
    expect(bot.telegram.calls.length).toBeLessThan(25);
  },
);
