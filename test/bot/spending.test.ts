import { expect, test } from "vitest";
import { call, never, OWNER, startBot, until } from "./harness.ts";

const GROUP = -100;
const costing = (input) => () => ({ text: "ok", usage: { input, output: 0 } });

async function cappedBot(spending) {
  const bot = await startBot({ settings: { access: "open", spending } });
  bot.model.respond(costing(1000));
  return bot;
}

/** /usage passes a session's charges on at once, which its alarm would do within three seconds. */
async function askAndReport(bot, options) {
  const answer = await bot.ask("hi", options);
  await bot.ask("/usage", options);
  return answer;
}

test("the ledger holds tokens and cost by day, model, person, session and job, and counts a call once", async () => {
  const models = { "test-model": { price: { input: 2, output: 10, cached: 0.5 } } };
  const bot = await startBot({
    settings: { access: "open", providers: { "openai-compatible": { models } } },
  });
  bot.model.respond(() => ({ text: "ok", usage: { input: 1000, output: 100, cached: 400, reasoning: 30 } }));
  await bot.ask("hi");
  await bot.ask("/compact");
  await bot.ask("hi", { from: 2 });
  const [{ json }] = await bot.sql("telegram:2", "SELECT json FROM state");
  const lines = async (by) => (await bot.api("GET", `/usage?by=${by}`)).lines;
  const total = {
    calls: 3,
    input: 3000,
    output: 300,
    cached: 1200,
    reasoning: 90,
    cost: expect.closeTo(0.0072, 6),
  };
  await until(async () =>
    expect(await lines("model")).toMatchObject([{ key: "openai-compatible/test-model", ...total }]),
  );
  expect(await lines("person")).toMatchObject([
    { key: "telegram:1", calls: 2 },
    { key: "telegram:2", calls: 1 },
  ]);
  expect(await lines("job")).toMatchObject([
    { key: "chat", calls: 2 },
    { key: "summary", calls: 1 },
  ]);

  // As if the session had been reset between writing to D1 and noting that it had.
  await bot.sql("telegram:2", "UPDATE state SET json = ?", json);
  await bot.restart();
  expect(await bot.ask("/usage session", { from: 2 })).toMatch(
    /^Today \(UTC\):\s+• telegram:2: 1 call,[^•]*• You: /,
  );
  expect(await bot.ask("/usage")).toMatch(
    /3 calls, 3,000 in \(1,200 cached\).*cost 0.0072.*The bot: 2,220 \/ 5,000,000/s,
  );
});

test("a person's cap holds across their chats, with one notice, and commands still work", async () => {
  const bot = await cappedBot({ personTokens: 2000 });
  await askAndReport(bot, { from: 2, chat: GROUP });
  expect(await bot.ask("hi", { from: 2 })).toBe("ok");
  expect(await bot.ask("hi", { from: 2 })).toMatch(
    /^You have used your allowance for today. Until \S+ 00:00 \(UTC\)/,
  );
  await bot.send("hi", { from: 2 });
  await bot.settled("telegram:2");
  expect(await bot.ask("/whoami", { from: 2 })).toContain("guest");
  expect(bot.telegram.sentTo(2)).toHaveLength(3);
  expect(await bot.ask("hi", { from: 3 })).toBe("ok");
  expect(bot.model.requests).toHaveLength(3);
});

test("a chat's cap stops its guests but not an owner", async () => {
  const bot = await cappedBot({ chatTokens: 2000 });
  for (const from of [2, 3]) await bot.ask("hi", { from, chat: GROUP });
  expect(await bot.ask("hi", { from: 4, chat: GROUP })).toContain("This chat has used");
  expect(await bot.ask("hi", { chat: GROUP })).toBe("ok");
});

test("guests together cannot use up the owner's share, and the bot's cap stops the owner too", async () => {
  const bot = await cappedBot({ botTokens: 4000 });
  for (const from of [2, 3]) expect(await askAndReport(bot, { from })).toBe("ok");
  for (const from of [4, 5]) expect(await bot.ask("hi", { from })).toContain("guests and members share");
  await bot.settled("telegram:5");
  expect(await bot.replies(1)).toEqual([expect.stringContaining("spending.othersShare")]);
  expect([await bot.ask("hi"), await bot.ask("hi")]).toEqual(["ok", "ok"]);
  expect(await bot.ask("hi")).toMatch(/used my model allowance.*spending.botTokens/s);

  await bot.api("PATCH", "/settings", { spending: { botTokens: 9000 } });
  expect(await bot.ask("hi")).toBe("ok");
});

test("a run that loops is stopped at the cap, under default settings too", async () => {
  const bot = await startBot();
  bot.model.respond(() => ({ ...call("act"), usage: { input: 1_000_000, output: 0 } }));
  expect(await bot.ask("go")).toContain("allowance");
  expect(bot.model.requests).toHaveLength(5);
});

test("a call that reports no usage, or is stopped, is charged by estimate", async () => {
  const bot = await startBot();
  bot.model.respond(() => ({ text: "ok", usage: null }));
  await bot.ask("hi");
  bot.model.respond(never);
  await bot.send("hi");
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await bot.ask("/stop");
  await until(async () => expect(await bot.ask("/usage")).toMatch(/2 calls, \d,\d{3} in/));
});

test("a guest who writes too fast waits, loses nothing, and holds up no owner", async () => {
  const bot = await cappedBot({ guestRunsPerMinute: 2 });
  for (const from of [2, 2, OWNER, OWNER, OWNER]) await bot.ask("hi", { from });
  await bot.send("third", { from: 2 });
  expect(await bot.ask("/status", { from: 2 })).toContain("Working");
  expect(bot.model.requests).toHaveLength(5);

  await bot.send("fourth", { from: 2 });
  await bot.restart({ NAHIDA_MEMBERS: "telegram:2" });
  await bot.replies(4, 2);
  expect(bot.model.requests[5].lastUserText).toMatch(/third.*fourth/s);
});

test("messages that piled up under a cap cost no more than one request to summarise", async () => {
  const bot = await startBot({
    settings: { access: "open", context: { maxTokens: 4000 }, spending: { personTokens: 1 } },
  });
  for (let count = 0; count < 40; count++) await bot.send("flood ".repeat(600), { from: 2, chat: GROUP });
  await bot.settled(`telegram:${GROUP}`);
  const before = bot.model.requests.length;
  bot.model.respond(() => "ok");
  expect(await bot.ask("hi", { chat: GROUP })).toBe("ok");
  expect(bot.model.requests.slice(before).reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(40_000);
  expect(await bot.ask("/usage person", { chat: GROUP })).toContain("in private only");
});

test("a call that is cut off before any text is charged too", async () => {
  const bot = await startBot({ settings: { spending: { botTokens: 1000 } } });
  bot.model.respond(() => ({ reasoning: "A long thought.", cut: true }));
  expect(await bot.ask("go")).toContain("allowance");
  expect(bot.model.requests).toHaveLength(1);
});

test("a tool that spends money counts against the caps, call by call", async () => {
  const bot = await startBot({ settings: { spending: { botTokens: 5000 } } });
  bot.model.respond(() => ({
    toolCalls: Array(10).fill({ name: "paid", input: {} }),
    usage: { input: 10, output: 0 },
  }));
  expect(await bot.ask("go")).toContain("allowance");
  expect(bot.probe.calls).toHaveLength(3);
});
