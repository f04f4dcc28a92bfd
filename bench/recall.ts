import { newChat, timedTurn, warmUp } from "./chats.ts";
import { costOf } from "./counts.ts";
import { type Figure, interleave, median } from "./figures.ts";
import { type Metered, startMetered } from "./metered.ts";

const FACTS_EACH = 2000;
const PEOPLE = 50;
const TURNS = 20;

/** Gives a person a full memory. One fact in ten has a word of the bench's question. */
async function remember(bot: Metered, chat: number): Promise<void> {
  const [space] = await bot.query(
    undefined,
    "INSERT INTO fact_spaces (name) VALUES (?) RETURNING id",
    `person:telegram:${chat}`,
  );
  await bot.query(
    undefined,
    `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?2),
       texts(text) AS (
         SELECT 'user saw ' || iif(n % 10, 'thing' || (n % 97), 'trees') || ' place' || (n % 31) || ' day' || n FROM numbers
       )
     INSERT INTO facts (space, text, source, "by", at, tainted, terms)
     SELECT ?1, text, 'stated', '', 0, 0, trim(replace(' ' || text, ' ', ' s' || CAST(?1 AS INTEGER) || 'x')) FROM texts`,
    Number(space?.id),
    FACTS_EACH,
  );
}

/** Whole turns of a person with a full memory: in a bot that holds only theirs, and in one that holds 49 more. */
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
  const times = { base: [] as number[], bot: [] as number[] };
  for (let round = 0; round < rounds; round++) {
    const turns = await interleave(bots, TURNS, (bot) => timedTurn(bot, chat));
    times.base.push(median(turns.base));
    times.bot.push(median(turns.bot));
  }
  const rows = await interleave(bots, 1, async (bot) => {
    await bot.settle([chat]);
    return (await costOf(bot, [chat], () => timedTurn(bot, chat))).d1RowsRead;
  });
  return [
    { name: "Reply, with recall (ms)", ...times },
    { name: "D1 rows read", ...rows },
  ];
}
