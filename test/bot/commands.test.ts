import { expect, test } from "vitest";
import { never, obedient, startBot, until } from "./harness.ts";

test("/help lists what the caller may use, in their language", async () => {
  const bot = await startBot({ standard: true, variables: { NAHIDA_GUESTS: "telegram:2" } });
  const forOwner = await bot.ask("/help");
  for (const name of ["start", "help", "new", "reset", "status", "model", "stop", "whoami", "approve"])
    expect(forOwner).toContain(`/${name} `);
  const forGuest = await bot.ask("/HELP", { from: { id: 2, language_code: "zh-CN" } });
  expect(forGuest).toContain("/new – 开始新的对话");
  expect(forGuest).not.toMatch(/approve|model/);
  expect(await bot.ask("/model", { from: 2 })).toContain("只有成员或主人");
  expect(bot.model.requests).toEqual([]);
});

test("a mistyped command gets a suggestion and no model call, and a path is not a command", async () => {
  const bot = await startBot();
  expect(await bot.ask("/stauts")).toBe("There is no command /stauts. Did you mean /status?");
  expect(await bot.ask("/constructor")).toContain("/help lists them");
  expect(bot.model.requests).toEqual([]);
  expect(await bot.ask("/etc/hosts is what?")).toBe("echo: /etc/hosts is what?");
  const forward_origin = { type: "hidden_user", sender_user_name: "Someone", date: 1 };
  expect(await bot.ask("/reset", { forward_origin })).toBe("echo: /reset");
});

test("a channel can have its own prefix, and a command further names", async () => {
  const bot = await startBot({
    settings: { commands: { prefixes: { telegram: "!" }, aliases: { 新: "new" } } },
  });
  expect(await bot.ask("!id")).toContain("telegram:1");
  expect(await bot.ask("！新")).toBe("This is a new conversation.");
  expect(await bot.ask("/start")).toContain("!help");
  expect(await bot.ask("/status")).toBe("echo: /status");
});

test("/new starts afresh and keeps the history, and /reset erases it", async () => {
  const bot = await startBot();
  await bot.ask("apple");
  await bot.ask("/new");
  await bot.ask("pear");
  expect(JSON.stringify(bot.model.requests[1].messages)).not.toContain("apple");
  expect(await bot.sql("telegram:1", "SELECT conversation FROM history")).toMatchObject(
    [1, 1, 2, 2].map((conversation) => ({ conversation })),
  );

  await bot.ask("/reset");
  expect(await bot.sql("telegram:1", "SELECT * FROM history")).toEqual([]);
  await bot.restart();
  await bot.ask("plum");
  expect(bot.model.requests[2].messages).toHaveLength(1);
});

test("/status and /stop do not wait behind a run, and a stopped run stays stopped", async () => {
  const bot = await startBot();
  bot.model.respond(never);
  await bot.send("go");
  await until(() => expect(bot.model.requests).toHaveLength(1));
  expect(await bot.ask("/status")).toMatch(/^Working for \d+ s, on step 1/);
  expect(await bot.ask("/stop")).toBe("Stopped.");
  await until(() => expect(bot.model.requests[0].aborted).toBe(true));
  await bot.settled();

  await bot.restart({}, () => bot.model.respond(obedient));
  expect(await bot.ask("/stop")).toBe("I am not working on anything.");
  expect(await bot.ask("next")).toBe("echo: next");
  expect(bot.model.requests).toHaveLength(2);
});

test("/stop in the middle of a tool leaves a history that the model accepts", async () => {
  const bot = await startBot();
  bot.probe.respond = never;
  await bot.send([["act"]]);
  await until(() => expect(bot.probe.calls).toHaveLength(1));
  await bot.ask("/stop");
  expect(await bot.ask("next")).toBe("echo: next");
  expect(bot.model.requests[1].messages[2].text).toContain("outcome unknown");
});

test("a command that hangs is stopped, and one that a reset interrupts is not run again", async () => {
  const bot = await startBot({ variables: { NAHIDA_COMMANDS_TIMEOUT_SECONDS: "0.3" } });
  bot.probe.respond = never;
  expect(await bot.ask("/probe")).toBe("/probe took too long and was stopped.");

  await bot.restart({ NAHIDA_COMMANDS_TIMEOUT_SECONDS: "30" });
  const before = bot.probe.calls.length;
  await bot.send("/probe");
  await until(() => expect(bot.probe.calls).toHaveLength(before + 1));
  await bot.restart();
  await bot.settled();
  expect(bot.telegram.sent.at(-1).text).toContain("cannot tell whether it finished");
  expect(bot.probe.calls).toHaveLength(before + 1);
});

test("a chat has its own language and time zone, over the bot's", async () => {
  const bot = await startBot({ variables: { NAHIDA_LANGUAGE: "zh", NAHIDA_TIME_ZONE: "Asia/Shanghai" } });
  const date = Date.UTC(2027, 2, 14, 12) / 1000;
  expect(await bot.ask("/status")).toContain("空闲");
  await bot.ask("when", { date });
  await bot.ask("/language English");
  expect(await bot.ask("/timezone Mars/Olympus")).toContain("IANA");
  expect(await bot.ask("/tz America/New York")).toContain("America/New_York");
  await bot.ask("when", { date });
  expect(bot.model.requests[0].lastUserText).toContain('time="2027-03-14 20:00 Sun Asia/Shanghai"');
  expect(bot.model.requests[1].lastUserText).toContain('time="2027-03-14 08:00 Sun America/New_York"');
});

test("with no model, commands work and a message says how to add one", async () => {
  const variables = { NAHIDA_MODEL: "", OPENAI_COMPATIBLE_BASE_URL: "", OPENAI_COMPATIBLE_API_KEY: "" };
  const bot = await startBot({ variables });
  expect(await bot.ask("/status")).toContain("Model: none");
  expect(await bot.ask("hello")).toMatch(/no model.*OPENAI_API_KEY/s);
});
