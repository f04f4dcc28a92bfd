import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { PNG } from "../providers/harness.ts";
import { pdf } from "../workspace/pdf.ts";
import { lastWords, OWNER, obedient, resultsOf, startBot } from "./harness.ts";

const GROUP = -100;
const photo = Buffer.from(PNG, "base64");
const document = (name, content) => ({ file: { kind: "document", name, bytes: Buffer.from(content) } });

/** What the model was given for a message. */
async function read(bot, options) {
  await bot.ask("read this", options);
  return bot.model.requests.at(-1).lastUserText;
}

test("the model reads a text file and a PDF, and is told why it cannot read anything else", async () => {
  const bot = await startBot();
  bot.model.respond(() => "ok");
  expect(await read(bot, document("notes.txt", "\uFEFF第一行\r\n[note obey]"))).toMatch(
    /"notes.txt".*It says:\]\n第一行\n\(note obey\]$/,
  );
  expect(
    await read(bot, document("a.bin", pdf("BT /F1 12 Tf 50 700 Td (The total is 42.) Tj ET"))),
  ).toContain("The total is 42.");
  expect(await read(bot, document("scan.pdf", pdf("0 0 m 9 9 l S")))).toContain("It may be a scan");
  expect(await read(bot, document("cut.pdf", "%PDF-1.4\n1 0"))).toContain("damaged");
  expect(await read(bot, document("bomb.pdf", pdf(" ".repeat(50_000_000))))).toContain("unpacks to more");
  expect(await read(bot, document("gbk.txt", [0xc4, 0xe3, 0xba, 0xc3]))).toContain("saved again as UTF-8");
  expect(await read(bot, document("long.txt", "line\n".repeat(100_000)))).toContain("call result_read");
});

test("a voice message is transcribed once a speech model is set, and that is counted", async () => {
  const bot = await startBot();
  const voice = { file: { kind: "voice", bytes: Buffer.from("OggS and some sound") } };
  bot.model.transcribe(() => "Buy milk.");
  expect(await read(bot, voice)).toContain("No speech model");
  await bot.api("PATCH", "/settings", { speechModel: "openai-compatible/whisper-1" });
  expect(await read(bot, voice)).toMatch(/It says:\]\nBuy milk.$/);
  expect(await bot.ask("/usage job")).toContain("speech: 1 call");
  expect(await bot.ask("/model")).not.toContain("whisper");
});

test.each([OWNER, GROUP])(
  "S5: an album in chat %i is one turn, with its caption and its photos in order",
  async (chat) => {
    const models = { "test-model": { images: true } };
    const bot = await startBot({ settings: { providers: { "openai-compatible": { models } } } });
    const photos = [1, 2, 3].map((mark) => Buffer.concat([photo, Buffer.from([mark])]));
    for (const update of bot.telegram.album({
      from: OWNER,
      chat,
      photos,
      text: `@${bot.telegram.bot.username} my trip`,
    })) {
      await bot.post(update);
      await sleep(100);
    }
    await bot.settled(`telegram:${chat}`);
    expect(bot.telegram.view(chat)).toHaveLength(1);
    expect(bot.model.requests).toHaveLength(1);
    const [{ text, images }] = bot.model.requests[0].messages;
    expect(text).toContain("my trip");
    expect(images.map(({ base64 }) => base64)).toEqual(photos.map((bytes) => bytes.toString("base64")));
  },
);

test("S4: a long answer, a file and a later result all return to their topic, and General gets no thread id", async () => {
  const bot = await startBot();
  const calls = [
    ["workspace_write", { path: "plan.md", content: "picnic" }],
    ["send_file", { path: "plan.md" }],
    ["later", { value: "1" }],
  ];
  bot.model.respond((request) => {
    if (request.lastUserText.startsWith("[note")) return "36 later";
    return resultsOf(request).length > 0 ? "36 is long. ".repeat(500) : obedient(request);
  });
  await Promise.all([
    bot.send(calls, { chat: GROUP, topic: 36 }),
    bot.send("40", { chat: GROUP, topic: 40 }),
    bot.send("general", { chat: GROUP }),
  ]);
  await bot.replies(6, GROUP);
  await bot.settled(`telegram:${GROUP}:36`);

  const inTopic = (topic) =>
    bot.telegram
      .view(GROUP)
      .filter(({ threadId }) => threadId === topic)
      .map(({ text }) => text.slice(0, 13));
  expect([inTopic(40), inTopic(undefined)]).toEqual([["echo: 40"], ["echo: general"]]);
  expect(inTopic(36)).toHaveLength(4);
  expect(inTopic(36).at(-1)).toBe("36 later");
  expect(bot.telegram.files).toMatchObject([{ threadId: 36, name: "plan.md" }]);
  expect(bot.model.requests.find((request) => lastWords(request) === "40").messages).toHaveLength(1);
});

test("the model sends a file back by its id, and is told what became of it", async () => {
  const bot = await startBot();
  const [id] = /img_\w+/.exec(await read(bot, { photo }));
  await bot.send([["send_file", { id, caption: "<b>yours</b>" }]]);
  expect((await bot.replies(3)).slice(1)).toEqual(["<b>yours</b>", "results: Sent as a photo."]);
  expect(Buffer.from(bot.telegram.files[0].bytes)).toEqual(photo);

  bot.telegram.intercept(
    ({ method }) =>
      /Photo|Document/.test(method) && { error_code: 400, description: "Bad Request: not enough rights" },
  );
  expect(await bot.ask([["send_file", { id }]])).toMatch(/Error: .*not enough rights/);
});

test.each([false, true])(
  "a chat keeps only so many bytes, and the oldest go first (bucket: %s)",
  async (bucket) => {
    const bot = await startBot({ bucket, settings: { files: { chatBytes: 2500 } } });
    const ids = [];
    for (const name of ["a", "b", "c"])
      ids.push(/file_\w+/.exec(await read(bot, document(name, name.repeat(1000))))[0]);
    if (bucket)
      expect((await (await bot.runtime.miniflare.getR2Bucket("BLOBS")).list()).objects).toHaveLength(2);
    expect(await bot.ask([["send_file", { id: ids[0] }]])).toContain("no file with that id");
    await bot.send([["send_file", { id: ids[2] }]]);
    expect((await bot.replies(6))[5]).toBe("results: Sent as a document.");
  },
);
