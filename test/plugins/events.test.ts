import { expect, test } from "vitest";
import { ADMIN_TOKEN, OWNER, until } from "../bot/harness.ts";
import { startWith } from "./harness.ts";

test("listeners hear a message, and change or veto its reply in the order of their priorities", async () => {
  const bot = await startWith(["ears"]);
  expect(await bot.ask("mark")).toBe("echo: <1><2>");
  await until(() => expect(bot.told("message.sent")).toMatchObject([{ part: { text: "echo: <1><2>" } }]));
  expect(bot.told("message.received")).toMatchObject([
    { message: { text: "mark" }, caller: { role: "owner" } },
  ]);
  await until(() => expect(bot.told("message.sending")).toMatchObject([{ markdown: "echo: <1><2>" }]));

  // It is slow enough to be previewed.
  bot.model.respond(() => ({ text: "this is forbidden ".repeat(8), chunkChars: 18, chunkDelayMs: 180 }));
  await bot.send("hi");
  await until(() => expect(bot.logged("reply.vetoed")).toHaveLength(1));
  await bot.settled();
  expect(JSON.stringify(bot.telegram.calls)).not.toContain("forbidden");
  expect(bot.telegram.sentTo(OWNER)).toHaveLength(1);

  bot.model.respond(() => ({ text: "a mark and more", chunkChars: 7, chunkDelayMs: 100 }));
  const streamed = await bot.fetch("/v1/chat/completions", {
    method: "POST",
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    body: JSON.stringify({ model: "nahida", stream: true, messages: [{ role: "user", content: "hi" }] }),
  });
  const text = await streamed.text();
  expect(text).toContain("a <1><2> and more");
  expect(text).not.toContain("mark");
});

test("a reply keeps its place while a listener hangs or lengthens it, and no listener feeds itself", async () => {
  const bot = await startWith(["ears"]);
  await bot.send("stall <1>");
  await until(() => expect(bot.model.requests).toHaveLength(1));
  await bot.send("lengthen");
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await bot.send("mirror");
  const texts = await bot.replies(5);
  await bot.settled();
  expect(texts.map((text) => text.slice(0, 18))).toEqual([
    "echo: stall <1><2>",
    "echo: long words l",
    expect.stringMatching(/^(long|words) /),
    "echo: mirror",
    "mirror image",
  ]);
  expect(bot.telegram.sentTo(OWNER)).toHaveLength(5);

  expect(await bot.ask("/plugins show forbidden")).toBe("There is no plugin forbidden.");
  await bot.settled();
  expect(JSON.stringify(bot.probe.calls)).not.toContain("no plugin");
});
