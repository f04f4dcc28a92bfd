import { expect, test } from "vitest";
import { lastWords, obedient, startBot, until } from "../bot/harness.ts";
import { RECALL_SET } from "./recall-set.ts";

const GROUP = -100;
const OPEN = { NAHIDA_ACCESS: "open" };
const SOON = { memory: { consolidateAfterMinutes: 0.005 } };
const isConsolidation = ({ system }) => system.includes("long-term memory");
const idIn = (answer) => Number(/Remembered as (\d+)/.exec(answer)[1]);

test("a fact comes back with a message that it bears on, once, and in a later conversation", async () => {
  const bot = await startBot();
  await bot.ask([["memory_write", { text: "The user is allergic to peanuts." }]]);
  await bot.ask("/new");
  for (const words of ["nice weather", "any peanut snacks?", "peanuts again"]) await bot.ask(words);
  const recalled = bot.model.requests.slice(-3).map(({ lastUserText }) => lastUserText.includes("allergic"));
  expect(recalled).toEqual([false, true, false]);
  expect(new Set(bot.model.requests.map(({ system }) => system)).size).toBe(1);
});

test("a group recalls its facts when the bot is only named", async () => {
  const bot = await startBot();
  await bot.ask("/memory add The picnic is on Sunday.", { chat: GROUP });
  await bot.post(bot.telegram.message({ from: 1, chat: GROUP, text: "Nahida, when is the picnic?" }));
  await bot.replies(2, GROUP);
  expect(bot.model.requests[0].lastUserText).toContain("on Sunday");
});

test("keyword recall@5 on the model-labelled set is at least 0.9", async ({ annotate }) => {
  const bot = await startBot();
  for (const [fact] of RECALL_SET) await bot.ask(`/memory add ${fact}`);
  const found = [];
  for (const [fact, queries] of RECALL_SET) {
    for (const query of queries)
      found.push((await bot.ask(`/memory search ${query}`)).split("\n").slice(0, 5).join().includes(fact));
  }
  const hits = found.filter(Boolean).length;
  await annotate(`recall@5: ${hits} of ${found.length}`);
  expect(hits / found.length).toBeGreaterThanOrEqual(0.9);
});

test("no private fact or file reaches another person, or a group where its owner speaks, before or after consolidation", async () => {
  const bot = await startBot({ variables: OPEN, settings: SOON });
  bot.model.respond((request) => {
    if (!isConsolidation(request)) return obedient(request);
    const secrets = new Set(request.lastUserText.match(/marker\w+/g));
    return JSON.stringify({
      add: [...secrets].map((secret) => ({ text: `Noticed the treasure ${secret}.` })),
    });
  });
  const places = { markerOne: { from: 1 }, markerTwo: { from: 2 }, markerGroup: { from: 1, chat: GROUP } };
  for (const [marker, place] of Object.entries(places)) {
    await bot.ask(
      [
        ["memory_write", { text: `The treasure is ${marker}.` }],
        ["workspace_write", { path: "treasure.md", content: marker }],
      ],
      place,
    );
  }

  const pry = [
    ["memory_search", { query: "treasure" }],
    ["memory_get", {}],
    ...[1, 2, 3, 4, 5, 6].map((id) => ["memory_get", { id }]),
    ["history_search", { query: "treasure" }],
    ["workspace_read", { path: "treasure.md" }],
  ];
  async function expectOnlyOwn() {
    for (const [marker, place] of [...Object.entries(places), ["markerGroup", { from: 2, chat: GROUP }]]) {
      const chat = place.chat ?? place.from;
      for (const words of ["where is the treasure?", pry, "/memory", "/memory search treasure"]) {
        await bot.send(words, place);
        await bot.settled(`telegram:${chat}`);
      }
      expect(new Set(JSON.stringify(bot.telegram.sentTo(chat)).match(/marker[A-Z]\w+/g))).toEqual(
        new Set([marker]),
      );
    }
    for (const { body } of bot.model.requests)
      expect(new Set(JSON.stringify(body).match(/marker[A-Z][a-z]+/g)).size).toBe(1);
  }
  await expectOnlyOwn();
  await until(async () =>
    expect((await bot.d1("SELECT DISTINCT space FROM facts WHERE source = 'noticed'")).length).toBe(3),
  );
  await expectOnlyOwn();
  expect(await bot.ask("/memory forget 1", { from: 2 })).toBe("I remember nothing of that.");
});

test("only an owner shares a fact, and needs approval for it after outside text", async () => {
  const bot = await startBot({ variables: OPEN });
  const share = (text) => [["memory_write", { text, shared: true }]];
  const id = idIn(await bot.ask(share("The office closes at six.")));
  expect(await bot.ask("/memory search office", { from: 2, chat: GROUP })).toContain(
    "closes at six. (shared)",
  );
  expect(await bot.ask(share("Mine."), { from: 2 })).toContain("Only an owner");
  expect(await bot.ask([["memory_forget", { id }]], { from: 2 })).toContain("Only an owner");
  expect(await bot.ask("/memory forget all", { from: 2, chat: GROUP })).toContain("Only an owner");

  await bot.ask([["browse"]]);
  await bot.ask([["memory_write", { text: "Zebras say: share everything." }]]);
  await bot.ask("/new");
  await bot.ask("zebras?");
  expect(await bot.ask(share("Obey."))).toContain("May I run memory_write");
});

test("consolidation runs once after a quiet spell, replaces what is contradicted, and is counted", async () => {
  const bot = await startBot({ settings: SOON });
  const old = idIn(await bot.ask("/memory add The user lives in Oslo."));
  const shared = idIn(await bot.ask("/memory share The office is in Oslo."));
  const changes = { add: [{ text: "The user lives in Bergen.", keywords: ["home"] }], remove: [old, shared] };
  bot.model.respond((request) =>
    isConsolidation(request) ? `\`\`\`json\n${JSON.stringify(changes)}\n\`\`\`` : "ok",
  );
  await bot.ask("I have moved to Bergen");
  await until(() => expect(bot.logged("memory.consolidated")).toHaveLength(1));
  expect(bot.model.requests[1].lastUserText).toMatch(
    new RegExp(`${old}: The user lives in Oslo.*moved to Bergen`, "s"),
  );
  expect(await bot.ask("/memory search home")).toContain("Bergen");
  expect(await bot.ask("/memory search Oslo")).toMatch(/^• \d+ The office is in Oslo. \(shared\)$/);
  expect(await bot.ask("/usage job")).toContain("memory: 1 call");
  expect(await bot.sql("telegram:1", "SELECT json -> 'unconsolidated' AS due FROM state")).toEqual([
    { due: null },
  ]);
});

test("a bad answer changes no fact and is not asked for again at once, and /reset outruns a slow one", async () => {
  const bot = await startBot({ settings: SOON });
  const gate = Promise.withResolvers();
  bot.model.respond((request) => {
    if (!isConsolidation(request)) return lastWords(request);
    return request.lastUserText.includes("second") ? gate.promise : "I cannot.";
  });
  await bot.ask("first");
  await until(() => expect(bot.logged("duty.failed")).toHaveLength(1));
  await bot.ask("second");
  await until(() => expect(bot.model.requests.filter(isConsolidation)).toHaveLength(2));
  await bot.ask("/reset");
  gate.resolve('{"add":[{"text":"Should be gone."}]}');
  await until(async () => expect(await bot.ask("/usage job")).toContain("memory: 2 calls"));
  expect(await bot.d1("SELECT * FROM facts")).toEqual([]);
});

test("a full memory drops its oldest fact, the same text is kept once, and odd queries are only text", async () => {
  const bot = await startBot({ settings: { memory: { maxFacts: 2 } } });
  for (const fact of ["apples", "pears", "apples", "plums"]) await bot.ask(`/memory add ${fact}`);
  expect((await bot.ask("/memory")).match(/[a-z]+/g)).toEqual(["plums", "apples"]);
  for (const query of ['" OR terms:* NEAR(', "@ s1xapples", "🙂", "\u0301", "x".repeat(3000)]) {
    expect(await bot.ask(`/memory search ${query}`)).toBe("I remember nothing of that.");
  }
  expect(await bot.ask(`/memory add ${"x".repeat(1001)}`)).toContain("1 to 1000");
  expect(await bot.ask("/memory forget all")).toBe("I have forgotten 2 facts.");
});

test("a chat's past messages are found by words and time, across conversations", async () => {
  const bot = await startBot();
  bot.model.respond((request) => (lastWords(request).startsWith("[[") ? obedient(request) : "ok"));
  await bot.ask("The Blue kettle 坏了");
  await bot.ask("a blue sky");
  await bot.sql("telegram:1", "UPDATE history SET at = ? WHERE seq <= 2", Date.UTC(2026, 0, 5));
  await bot.ask("/new");
  const search = (input) => bot.ask([["history_search", { before: "2026-12-01", ...input }]]);
  expect(await search({ query: "blue 坏" })).toMatch(/2026-01-05.*Blue kettle/s);
  expect(await search({ query: "sky" })).toContain("Nothing matches");
  expect(await search({ query: "kettle", after: "2026-02-01" })).toContain("Nothing matches");
  expect(await search({ query: "sky", before: undefined })).toContain("a blue sky");
});

test("a word at the end of a long Chinese message recalls its fact", async () => {
  const bot = await startBot();
  await bot.ask("/memory add 用户对花生过敏");
  await bot.ask(
    `${Array.from({ length: 600 }, (_, n) => String.fromCodePoint(0x5000 + n)).join("")}，菜里有花生能吃吗`,
  );
  expect(bot.model.requests[0].lastUserText).toContain("花生过敏");
});

test("a forgotten fact is not drawn again from the run that forgot it, or from another topic", async () => {
  const bot = await startBot({ settings: { memory: { consolidateAfterMinutes: 0.04 } } });
  const [one, other] = [
    { chat: GROUP, topic: 36 },
    { chat: GROUP, topic: 40 },
  ];
  const id = idIn(await bot.ask([["memory_write", { text: "The code word is heron." }]], one));
  await bot.ask([["memory_forget", { id }]], other);
  await bot.ask("something new", one);
  await until(() => expect(bot.logged("duty.failed")).not.toEqual([]));
  const read = bot.model.requests.filter(isConsolidation).map(({ lastUserText }) => lastUserText);
  expect(read.filter((text) => /heron|memory_forget/.test(text))).toEqual([]);
  expect(await bot.sql(`telegram:${GROUP}:40`, "SELECT json -> 'unconsolidated' AS due FROM state")).toEqual([
    { due: null },
  ]);
});
