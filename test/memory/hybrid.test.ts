import { expect, test } from "vitest";
import { YARDSTICKS } from "../../src/agent/similarity.ts";
import { openDatabase } from "../../src/store/database.ts";
import { eraseFacts } from "../../src/store/facts.ts";
import { startBot, until } from "../bot/harness.ts";
import { randomVector, vectorNear } from "./vectors.ts";

const GROUP = -100;
const NONE = "I remember nothing of that.";
const MODEL = { embeddingModel: "openai-compatible/embedder" };
const SOON = { memory: { consolidateAfterMinutes: 0.005 } };
const OPEN = { NAHIDA_ACCESS: "open" };
const idIn = (answer) => Number(/Remembered as (\d+)/.exec(answer)[1]);

/** A text's topic, and its cosine with that topic. Any other text is near to nothing. */
const MEANINGS = [
  [/^pet$|^tea$|^home$/, (word) => word, 1],
  [/beagle/, () => "pet", 0.8],
  [/Oslo|moved/, () => "home", 0.8],
  [/Oolong/, () => "tea", 0.9],
  [/Green tea/, () => "tea", 0.6],
];

/** Each model has a space of its own. */
function byTopic({ model, texts }) {
  return texts.map((text) => {
    const [, topic, cosine] = MEANINGS.find(([pattern]) => pattern.test(text)) ?? [];
    return topic
      ? vectorNear(randomVector(model + topic(text), 512), cosine, text)
      : randomVector(model + text, 512);
  });
}

async function startEmbedding(options) {
  const bot = await startBot({ settings: MODEL, ...options });
  bot.model.embed(byTopic);
  return Object.assign(bot, {
    embedded: async () => (await bot.d1("SELECT fact FROM fact_vectors")).map(({ fact }) => fact),
    /** The batches of facts since this was last called. */
    slices: () => bot.model.batches.splice(0).filter(({ texts }) => !texts.includes(YARDSTICKS[0])),
    plant: (count) =>
      bot.d1(
        `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
         INSERT INTO facts (space, text, source, "by", at, tainted, terms) SELECT 1, 'note ' || n, 'stated', '', 0, 0, '' FROM numbers`,
        count,
      ),
  });
}

test("a paraphrase is found, rankings are fused, an unrelated query finds nothing, and a turn embeds nothing", async () => {
  const bot = await startEmbedding();
  for (const fact of [
    "Ann walks her beagle.",
    "Tea, tea towels.",
    "Green tea keeps Ann awake.",
    "Oolong is best.",
  ])
    await bot.ask(`/memory add ${fact}`);
  await bot.ask("pet");
  expect(bot.model.batches).toEqual([]);

  expect(await bot.ask("/memory search pet")).toBe("• 1 Ann walks her beagle.");
  expect(await bot.ask([["memory_search", { query: "pet" }]])).toContain("beagle");
  // Second in both rankings beats first in one.
  expect((await bot.ask("/memory search tea")).match(/\d/g)).toEqual(["3", "2", "4"]);
  expect(await bot.ask("/memory search zeppelin")).toBe(NONE);
  expect(await bot.ask([["memory_search", { query: " " }]])).toContain("Nothing matches");
  expect(bot.slices()).toHaveLength(1);
  expect(await bot.d1("SELECT DISTINCT length(vector) AS bytes FROM fact_vectors")).toEqual([{ bytes: 512 }]);
  expect(await bot.ask("/usage job")).toContain("embedding: 5 calls");
});

test("nothing is embedded until a model is chosen, older facts catch up in slices, and again under another model", async () => {
  const bot = await startEmbedding({ settings: undefined });
  await bot.ask("/memory add Ann walks her beagle.");
  await bot.plant(140);
  expect(await bot.ask("/memory search pet")).toBe(NONE);
  expect(bot.model.batches).toEqual([]);

  const tagged = { providers: { "openai-compatible": { models: { tagged: { tags: ["embedding"] } } } } };
  for (const [settings, name] of [
    [tagged, "tagged"],
    [MODEL, "embedder"],
  ]) {
    expect(await bot.api("PATCH", "/settings", settings)).toMatchObject({ status: 200 });
    expect(await bot.ask("/memory search pet")).toBe(NONE);
    await until(async () => expect(await bot.ask("/memory search pet")).toContain("beagle"));
    expect(bot.slices().map(({ model, texts }) => [model, texts.length])).toEqual(
      [32, 32, 32, 32, 13].map((size) => [name, size]),
    );
    expect(await bot.embedded()).toHaveLength(141);
  }

  // The same name, with another model behind it.
  bot.model.embed((batch) => byTopic(batch).map((vector) => vector.slice(100)));
  await until(async () => expect(await bot.ask("/memory search pet")).toContain("beagle"));
  expect(bot.slices()).toHaveLength(5);
});

test("a model that cannot embed is a named problem", async () => {
  const bot = await startBot({ variables: { DEEPSEEK_API_KEY: "unused", OPENAI_API_KEY: "unused" } });
  const refusal = async (settings) => JSON.stringify(await bot.api("PATCH", "/settings", settings));
  for (const embeddingModel of ["nowhere/embedder", "embedder", "deepseek/embedder", "openai/gpt-6-luna"])
    expect(await refusal({ embeddingModel })).toContain(`embeddingModel is ${embeddingModel}.`);
  expect(await refusal({ providers: { deepseek: { models: { one: { tags: ["embedding"] } } } } })).toContain(
    "deepseek/one is tagged embedding",
  );
});

test("an outage leaves keywords and loses nothing, and a fact that the model refuses holds up no other", async () => {
  const bot = await startEmbedding();
  bot.model.embed(() => ({ error: { status: 503 } }));
  await bot.ask("/memory add Ann walks her beagle.");
  for (let count = 0; count < 5; count++) expect(await bot.ask("/memory search beagle")).toContain("Ann");
  expect(bot.model.batches).toHaveLength(5);

  await bot.plant(20);
  await bot.ask("/memory add A forbidden word.");
  bot.model.embed((batch) =>
    batch.texts.includes("A forbidden word.") ? { error: { status: 400 } } : byTopic(batch),
  );
  await until(async () => expect(await bot.ask("/memory search pet")).toContain("beagle"));
  expect(await bot.embedded()).toHaveLength(21);
  const refused = bot.slices().filter(({ texts }) => texts.includes("A forbidden word."));
  expect(refused.map(({ texts }) => texts.length)).toEqual([22, 8, 2, 1]);
  expect(await bot.ask("/memory search forbidden")).toContain("A forbidden word.");
  expect(bot.slices()).toEqual([]);
});

test("a reached cap stops the calls, and the search goes on by keywords", async () => {
  const bot = await startEmbedding({
    variables: OPEN,
    settings: { ...MODEL, spending: { personTokens: 100 } },
  });
  const guest = { from: 2 };
  await bot.ask("/memory add Ann walks her beagle.", guest);
  await bot.plant(100);
  expect(await bot.ask("/memory search beagle", guest)).toContain("Ann");
  expect(bot.model.batches.splice(0).map(({ texts }) => texts.length)).toEqual([5, 32]);
  expect(await bot.ask("/memory search beagle", guest)).toContain("Ann");
  expect(await bot.ask("/memory add Another.", guest)).toContain("Remembered");
  expect(bot.model.batches).toEqual([]);
});

test("a search by meaning finds, and sends to the model, only what its chat can see", async () => {
  const bot = await startEmbedding({ variables: OPEN });
  const places = { markerOne: { from: 1 }, markerTwo: { from: 2 }, markerGroup: { from: 1, chat: GROUP } };
  for (const [marker, place] of Object.entries(places))
    await bot.ask(`/memory add The beagle is ${marker}.`, place);
  await bot.ask("/memory share The office has a beagle.");
  for (const round of [1, 2]) {
    for (const [marker, place] of Object.entries(places)) {
      const found = await bot.ask("/memory search pet", place);
      expect(found.match(/marker\w+/g)).toEqual([marker]);
      expect(found).toContain("office");
      expect(JSON.stringify(bot.slices()).match(/marker\w+/g)).toEqual(round === 1 ? [marker] : null);
    }
  }
});

test("a vector goes with its fact: forgotten, evicted, or forgotten while it was being made", async () => {
  const bot = await startEmbedding({ settings: { ...MODEL, memory: { maxFacts: 2 } } });
  const [group, topic] = [{ chat: GROUP }, { chat: GROUP, topic: 36 }];
  for (const fact of ["apples", "beagle"]) await bot.ask(`/memory add ${fact}`, group);
  await bot.ask("/memory search pet", group);
  expect(await bot.embedded()).toEqual([1, 2]);
  await bot.ask("/memory add another beagle", group);
  expect(await bot.embedded()).toEqual([2]);
  await bot.ask("/memory forget 2", group);
  expect(await bot.embedded()).toEqual([]);

  bot.model.embed(async (batch) => {
    if (batch.texts.includes("another beagle")) await bot.ask("/memory forget 3", topic);
    return byTopic(batch);
  });
  await bot.ask("/memory search pet", group);
  await until(() => expect(bot.telegram.sentTo(GROUP).at(-1).text).toBe(NONE));
  expect(await bot.embedded()).toEqual([]);
});

test("consolidation is shown an old fact that shares no word with the news, and replaces it with its vector", async () => {
  const bot = await startEmbedding({ settings: { ...MODEL, ...SOON } });
  const old = idIn(await bot.ask("/memory add Ann lives in Oslo."));
  await bot.plant(40);
  await bot.d1("UPDATE facts SET at = -1 WHERE id = ?", old);
  const changes = JSON.stringify({ add: [{ text: "Ann lives in Bergen." }], remove: [old] });
  bot.model.respond(({ system }) => (system.includes("long-term memory") ? changes : "ok"));
  await bot.ask("I moved");
  await until(() => expect(bot.logged("memory.consolidated")).toMatchObject([{ added: 1, removed: 1 }]));
  expect(await bot.embedded()).toHaveLength(40);
  expect(await bot.embedded()).not.toContain(old);
});

test("erasing takes a person's facts, vectors and name, and outruns a consolidation that is under way", async () => {
  const bot = await startEmbedding({ variables: OPEN, settings: { ...MODEL, ...SOON } });
  for (const place of [{ from: 2 }, { from: 2, chat: GROUP }, { from: 3 }]) {
    await bot.ask("/memory add Ann walks her beagle.", place);
    await bot.ask("/memory search pet", place);
  }
  const gate = Promise.withResolvers();
  bot.model.respond(({ system }) => (system.includes("long-term memory") ? gate.promise : "ok"));
  await bot.ask("I moved", { from: 2 });
  await until(() => expect(bot.model.requests).toHaveLength(2));

  const database = openDatabase(await bot.runtime.miniflare.getD1Database("DB"));
  expect(await eraseFacts(database, ["person:telegram:9", "person:telegram:2"], ["telegram:2"])).toBe(2);
  gate.resolve('{"add":[{"text":"Should be gone."}]}');
  await until(() => expect(bot.logged("memory.consolidated")).toMatchObject([{ added: 0 }]));
  expect(await bot.d1('SELECT id, "by" FROM facts')).toEqual([{ id: 3, by: "telegram:3" }]);
  expect(await bot.embedded()).toEqual([3]);
  expect(await bot.d1("SELECT id FROM fact_spaces WHERE forgot_at > 0")).toHaveLength(2);
});
