import { setTimeout as sleep } from "node:timers/promises";
import { randomVector } from "../test/memory/vectors.ts";
import { newChat, timedTurn, warmUp } from "./chats.ts";
import { costOf } from "./counts.ts";
import { type Figure, interleave, median, type Pair, timed } from "./figures.ts";
import { type Metered, startMetered } from "./metered.ts";

const FACTS_EACH = 2000;
const PEOPLE = 50;
const TURNS = 20;
const MOST_FACTS = 10_000;
const SEARCHES = 7;
const EMBEDDER = "openai-compatible/embedder";
const DIMENSIONS = 3072;
/** That of in-process.ts. */
const ADMIN_TOKEN = "a".repeat(64);

/** Gives a person a full memory. One fact in ten has a word of the bench's question. */
async function remember(bot: Metered, chat: number, count = FACTS_EACH): Promise<number> {
  const [space] = await bot.query(
    undefined,
    "INSERT INTO fact_spaces (name) VALUES (?) ON CONFLICT DO UPDATE SET name = name RETURNING id",
    `person:telegram:${chat}`,
  );
  await bot.query(
    undefined,
    `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?2),
       texts(text) AS (
         SELECT 'user saw ' || iif(n % 10, 'thing' || (n % 97), 'trees') || ' place' || (n % 31) || ' day' || n FROM numbers
       )
     INSERT OR IGNORE INTO facts (space, text, source, "by", at, tainted, terms)
     SELECT ?1, text, 'stated', '', 0, 0, trim(replace(' ' || text, ' ', ' s' || CAST(?1 AS INTEGER) || 'x')) FROM texts`,
    Number(space?.id),
    count,
  );
  return Number(space?.id);
}

/** Gives a person `count` facts with random vectors. One of them is near to any text about trees. */
async function rememberWithVectors(bot: Metered, chat: number, count: number): Promise<void> {
  const response = await fetch(`${bot.url}/api/v1/settings`, {
    method: "PATCH",
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    // Only an owner may give commands this fast.
    body: JSON.stringify({
      owners: [`telegram:${chat}`],
      embeddingModel: EMBEDDER,
      memory: { maxFacts: count },
    }),
  });
  if (!response.ok) throw new Error(await response.text());
  bot.world.model.embed(({ texts }) =>
    texts.map((text) => randomVector(/trees|oak/.test(text) ? "trees" : text, DIMENSIONS)),
  );
  const space = await remember(bot, chat, count);
  await bot.query(
    undefined,
    `INSERT OR IGNORE INTO fact_vectors SELECT id, randomblob(${DIMENSIONS}) FROM facts WHERE space = ?`,
    space,
  );
  await bot.query(
    undefined,
    "UPDATE facts SET vector_model = ?, sketch = randomblob(128) WHERE space = ? AND sketch IS NULL",
    `${EMBEDDER} ${DIMENSIONS}`,
    space,
  );
  await bot.world.ask(bot.url, chat, "/memory add The user planted an oak.");
  await timedSearch(bot, chat);
}

async function timedSearch({ world, url }: Metered, chat: number): Promise<number> {
  await sleep(40);
  return timed(async () => {
    const found = await world.ask(url, chat, "/memory search trees");
    if (!found.includes("oak") || !found.includes("trees")) throw new Error(`A ranking is missing: ${found}`);
  });
}

type Act = (bot: Metered, chat: number) => Promise<number>;

/** The time of `act` in both bots, and the rows that it reads. */
async function figuresOf(
  name: string,
  bots: Pair<Metered>,
  { chat, rounds, times }: { chat: number; rounds: number; times: number },
  act: Act,
): Promise<Figure[]> {
  const medians: Pair<number[]> = { base: [], bot: [] };
  for (let round = 0; round < rounds; round++) {
    const taken = await interleave(bots, times, (bot) => act(bot, chat));
    medians.base.push(median(taken.base));
    medians.bot.push(median(taken.bot));
  }
  const rows = await interleave(bots, 1, async (bot) => {
    await bot.settle([chat]);
    return (await costOf(bot, [chat], () => act(bot, chat))).d1RowsRead;
  });
  return [
    { name: `${name} (ms)`, ...medians },
    { name: "D1 rows read", ...rows },
  ];
}

/** Turns and searches of a person with a full memory: in a bot that holds only theirs, and in one that holds 49 more. */
export async function recall(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const chat = newChat();
  async function botWith(people: number): Promise<Metered> {
    const bot = await startMetered(stack, "bot");
    await warmUp(bot);
    for (let count = 0; count < people; count++) await remember(bot, count === 0 ? chat : newChat());
    await timedTurn(bot, chat);
    if (!bot.world.model.requests.at(-1)?.lastUserText.includes("user saw trees"))
      throw new Error("No fact was recalled.");
    await bot.settle([chat]);
    return bot;
  }
  const bots = { base: await botWith(1), bot: await botWith(PEOPLE) };
  const figures = await figuresOf("Reply, with recall", bots, { chat, rounds, times: TURNS }, timedTurn);
  for (const count of [FACTS_EACH, MOST_FACTS]) {
    for (const bot of [bots.base, bots.bot]) await rememberWithVectors(bot, chat, count);
    const name = `Hybrid search, with ${count.toLocaleString("en")} of one's own`;
    figures.push(...(await figuresOf(name, bots, { chat, rounds, times: SEARCHES }, timedSearch)));
  }
  return figures;
}
