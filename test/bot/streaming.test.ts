import { expect, test } from "vitest";
import { call, OWNER, resultsOf, startBot, until } from "./harness.ts";

const GROUP = -100;
const SESSION = `telegram:${GROUP}`;
const LONG = Array.from({ length: 300 }, (_, n) => `word${String(n).padStart(5, "0")}`).join(" ");
const slowly = (text, ms) => ({ text, chunkChars: Math.ceil(text.length / 60), chunkDelayMs: ms / 60 });
const shown = (bot, chat) => bot.telegram.view(chat).map((message) => message.text);

/** A model that says a few words and then goes on for ever. */
const endless = () => ({ text: LONG, chunkChars: 10, chunkDelayMs: 200 });

test("a private chat sees drafts, within Telegram's rates, and ends with one complete answer", async () => {
  const bot = await startBot({ rateLimits: true });
  bot.model.respond(() => slowly(LONG, 3000));
  await bot.send("go");
  await bot.settled();
  expect(shown(bot, OWNER)).toEqual([LONG]);
  expect(bot.telegram.drafts.length).toBeGreaterThan(0);
  expect(bot.telegram.drafts.every((draft) => LONG.startsWith(draft.text))).toBe(true);
});

test("the draft's stop button stops the run", async () => {
  const bot = await startBot();
  bot.model.respond(endless);
  await bot.send("go");
  await until(() => expect(bot.telegram.drafts).not.toEqual([]));
  await bot.post(bot.telegram.stop(bot.telegram.drafts[0]));
  expect(await bot.replies(1)).toEqual(["Stopped."]);
  await until(() => expect(bot.model.requests[0].aborted).toBe(true));
});

test("S3: when the third edit draws a 429, the bot waits as told and the group ends with one complete answer", async () => {
  const bot = await startBot();
  const edits = [];
  bot.telegram.intercept(({ method }) => {
    if (method !== "editMessageText" || edits.push(Date.now()) !== 3) return undefined;
    return {
      error_code: 429,
      description: "Too Many Requests: retry after 4",
      parameters: { retry_after: 4 },
    };
  });
  bot.model.respond(() => slowly(LONG, 6000));
  await bot.send("go", { chat: GROUP });
  await bot.settled(SESSION);
  expect(shown(bot, GROUP)).toEqual([LONG]);
  expect(edits).toHaveLength(4);
  expect(edits[3] - edits[2]).toBeGreaterThanOrEqual(3990);
});

test("in a group, at Telegram's real rates, a long answer takes the preview's place and goes on in further parts", async () => {
  const bot = await startBot({ rateLimits: true });
  bot.model.respond(() => slowly(`${LONG}\n\n${LONG}`, 2500));
  await bot.send("go", { chat: GROUP });
  await bot.settled(SESSION);
  expect(shown(bot, GROUP)).toEqual([LONG, LONG]);
  expect(bot.telegram.edits).not.toEqual([]);
});

test("a status shows while tools run, and goes when the run ends in silence", async () => {
  const bot = await startBot();
  bot.probe.respond = () => bot.replies(1, GROUP).then(() => "done");
  bot.model.respond((request) => (resultsOf(request).length > 0 ? slowly("NO_REPLY", 8000) : call("act")));
  await bot.send("go", { chat: GROUP });
  await bot.settled(SESSION);
  expect([...bot.telegram.sent, ...bot.telegram.edits].map(({ text }) => text)).toEqual(["⏳ Using act…"]);
  expect(shown(bot, GROUP)).toEqual([]);
});

test("a preview outlives a reset only to be replaced, and /stop takes it away", async () => {
  const bot = await startBot();
  const previewIsSaved = () =>
    until(async () =>
      expect(await bot.sql(SESSION, "SELECT 1 FROM state WHERE json -> 'preview' NOT NULL")).toHaveLength(1),
    );
  bot.model.respond(endless);
  await bot.send("go", { chat: GROUP });
  await previewIsSaved();
  await bot.restart({}, () => bot.model.respond(() => "whole"));
  await bot.settled(SESSION);
  expect(shown(bot, GROUP)).toEqual(["whole"]);

  bot.model.respond(endless);
  await bot.send("again", { chat: GROUP });
  await previewIsSaved();
  await bot.send("/stop", { chat: GROUP });
  await bot.settled(SESSION);
  expect(shown(bot, GROUP)).toEqual(["whole", "Stopped."]);
});

test("with rich messages on, an answer is one rich message, or ordinary ones if that is refused", async () => {
  const bot = await startBot({ settings: { plugins: { telegram: { richMessages: true } } } });
  bot.model.respond(() => `# Title\n\n${LONG}\n\n${LONG}`);
  await bot.send("go");
  await bot.settled();
  expect(
    bot.telegram.calls.map(({ method }) => method).filter((method) => method !== "sendChatAction"),
  ).toEqual(["sendRichMessage"]);

  bot.telegram.intercept(
    ({ method }) => method === "sendRichMessage" && { error_code: 400, description: "Bad Request: no" },
  );
  await bot.send("go");
  await bot.settled();
  expect(shown(bot, OWNER).slice(1)).toEqual([`Title\n\n${LONG}`, LONG]);
});

test("set-up gives every chat a guest's menu in each language, and an owner's chat gets its own", async () => {
  const bot = await startBot();
  const names = (...where) => bot.telegram.menu(...where).map(({ command }) => command);
  await bot.api("POST", "/setup", { registerWebhooks: false });
  await bot.ask("/start");
  await until(() => expect(names(OWNER)).toContain("approve"));
  expect(names(2)).toEqual(["help", "ask", "new", "stop", "status", "usage"]);
  expect(names(GROUP)).not.toContain("new");
  expect(bot.telegram.menu(2, "zh")[0].description).toBe("列出命令");
});

test("a preview that can no longer be edited is removed when the answer comes", async () => {
  const bot = await startBot();
  bot.telegram.intercept(
    ({ method }) =>
      method === "editMessageText" && {
        error_code: 400,
        description: "Bad Request: message can't be edited",
      },
  );
  bot.probe.respond = () => bot.replies(1, GROUP).then(() => "done");
  await bot.send([["act"]], { chat: GROUP });
  await bot.settled(SESSION);
  expect(shown(bot, GROUP)).toEqual(["results: done"]);
});
