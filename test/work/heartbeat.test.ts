import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { DAY, HOME, HOUR, MINUTE, startWorkBot } from "./harness.ts";

const MIDNIGHT = Math.ceil(Date.now() / DAY) * DAY;
const write = (bot, content, options) =>
  bot.ask([["workspace_write", { path: "HEARTBEAT.md", content }]], options);

/** Runs the cron trigger as of each time, and lets any beat end. */
async function tick(bot, ...times) {
  for (const at of times) {
    await bot.runtime.triggerCron(undefined, new Date(MIDNIGHT + at));
    const running = "SELECT count(*) AS tasks FROM sqlite_master WHERE name = 'tasks'";
    if ((await bot.sql(HOME, running))[0].tasks)
      await until(async () => expect(await bot.sql(HOME, "SELECT 1 FROM tasks")).toEqual([]));
  }
}

const every = (step, from, to) =>
  Array.from({ length: (to - from) / step }, (_, index) => from + index * step);

test("S9: HEARTBEAT_OK sends nothing and is recorded as quiet, and an alert is sent once", async () => {
  const bot = await startWorkBot({
    child: () => "HEARTBEAT_OK\n",
    variables: { NAHIDA_AGENT_SILENT_REPLIES: "false" },
  });
  await write(bot, "- the mail");
  await tick(bot, 0, 0, 15 * MINUTE);
  await bot.statuses(["quiet"]);
  expect(bot.texts()).toHaveLength(1);
  expect(
    bot.logs.filter((line) => /"level":"(warn|error)"/.test(line) && !line.includes("listener")),
  ).toEqual([]);

  for (const [hour, answer] of [
    "Nothing new in the mail.\n\nHEARTBEAT_OK",
    "**HEARTBEAT_OK** - all clear",
  ].entries()) {
    bot.child = () => answer;
    await tick(bot, (hour + 1) * HOUR);
  }
  bot.child = () => "The disk is full!";
  await tick(bot, 3 * HOUR);
  bot.child = () => "the disk is full.";
  await tick(bot, 4 * HOUR);
  expect(bot.childRequests().at(-1).lastUserText).toMatch(/you sent this alert.*\nThe disk is full!/);
  await tick(bot, 3 * HOUR + DAY);
  await bot.settled();
  expect(bot.texts().slice(1)).toEqual(["The disk is full!", "the disk is full."]);
});

test("it keeps to the active hours of the chat's zone, and to the workspace that the chat is in", async () => {
  const bot = await startWorkBot({
    child: () => "HEARTBEAT_OK",
    settings: { heartbeat: { activeHours: "22:00-2:00" } },
  });
  await bot.ask("/timezone Asia/Shanghai");
  await write(bot, "- the mail");
  await tick(bot, ...every(HOUR, 0, DAY));
  expect((await bot.ledger()).map(({ dueAt }) => (dueAt - MIDNIGHT) / HOUR)).toEqual([14, 15, 16, 17]);
  await bot.ask("/workspace new other");
  await bot.ask("/workspace use other");
  await tick(bot, DAY + 14 * HOUR);
  expect(bot.childRequests()).toHaveLength(4);
});

test("S20: an idle week with an empty checklist calls no model; beats are small, capped, and pause on failure", {
  timeout: 120_000,
}, async () => {
  const quiet = () => ({ text: "HEARTBEAT_OK", usage: { input: 2000, output: 0 } });
  const bot = await startWorkBot({
    child: quiet,
    settings: {
      jobs: { dailyTokens: 5000 },
      context: { maxTokens: 200_000 },
      providers: { "openai-compatible": { models: { "test-model": { contextTokens: 400_000 } } } },
    },
  });
  await write(bot, "# Heartbeat\n\n- [ ]\n");
  bot.model.respond(() => "noted");
  for (let count = 0; count < 30; count++) await bot.ask(`${count} ${"many words ".repeat(1300)}`);
  const chatRequest = bot.model.requests.at(-1);
  expect(chatRequest.bytes).toBeGreaterThan(400_000);
  const calls = bot.model.requests.length;
  for (const at of every(15 * MINUTE, 0, 7 * DAY))
    await bot.runtime.triggerCron(undefined, new Date(MIDNIGHT + at));
  expect(bot.model.requests).toHaveLength(calls);

  await bot.d1("UPDATE files SET content = '- the mail' WHERE path = 'HEARTBEAT.md'");
  bot.model.respond(quiet);
  await tick(bot, ...every(HOUR, 7 * DAY, 9 * DAY));
  expect(bot.childRequests()).toHaveLength(6);
  expect(Math.max(...bot.childRequests().map((request) => request.bytes))).toBeLessThan(12_000);

  await bot.settled();
  const before = bot.texts().length;
  bot.model.respond(() => ({ error: { status: 401 } }));
  await tick(bot, ...every(HOUR, 9 * DAY, 10 * DAY));
  await bot.settled();
  expect(bot.childRequests()).toHaveLength(9);
  expect(bot.texts().slice(before)).toEqual([
    expect.stringMatching(/^The heartbeat is paused.*401.*\/cron resume 0/s),
  ]);
  expect(await bot.ask("/cron resume 0")).toBe("Job 0 is resumed.");
  await tick(bot, 10 * DAY);
  expect(bot.childRequests()).toHaveLength(10);
});

test("a group's checklist that was written through the API beats there", async () => {
  const bot = await startWorkBot({ child: () => "The disk is full." });
  const file = { space: "group:telegram:-100", path: "HEARTBEAT.md", content: "- the disk" };
  expect(await bot.api("PUT", "/workspaces/main/file", file)).toMatchObject({ status: 200 });
  await bot.ask("hello", { chat: -100 });
  await bot.runtime.triggerCron();
  await bot.said("The disk is full", -100);
});

test("a group that is used only in topics beats in its main topic", async () => {
  const bot = await startWorkBot({ child: () => "The disk is full." });
  const topic = { chat: -100, topic: 7 };
  await write(bot, "- the disk", topic);
  await bot.send(/\/approve \w+/.exec(await bot.said("/approve", -100))[0], topic);
  await bot.said("The pending call", -100);
  await bot.runtime.triggerCron();
  await bot.said("The disk is full", -100);
});
