import { newChat, timedTurn, turn, warmUp } from "./chats.ts";
import { costOf } from "./counts.ts";
import { type Figure, interleave, median, type Pair } from "./figures.ts";
import { type Metered, startMetered } from "./metered.ts";

const LONG = 100_000;
const IN_VIEW = 100;
const TURNS = 20;

/** A chat whose first exchange is stored again and again, until it has `messages` messages. */
async function seededChat(bot: Metered, messages: number): Promise<number> {
  const chat = newChat();
  await turn(bot, chat);
  await bot.settle([chat]);
  await bot.query(
    chat,
    `WITH RECURSIVE copies(n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
     INSERT INTO history (seq, conversation, run, at, entry)
     SELECT n, conversation, run, at, entry FROM copies JOIN history ON seq = 2 - n % 2`,
    messages,
  );
  await bot.evict(chat);
  return chat;
}

/** Leaves sessions as compaction does: a summary, and the newest messages in view. */
async function cut(bot: Metered, chats: number[]): Promise<void> {
  await bot.settle(chats);
  for (const chat of chats) {
    await bot.query(
      chat,
      `UPDATE state SET json = json_set(json,
         '$.view.from', (SELECT max(seq) + 1 - ${IN_VIEW} FROM history), '$.view.summary', 'They spoke of trees.')`,
    );
    await bot.evict(chat);
  }
}

/** Turns in a session of 100,000 messages, beside turns with the same prompt in a short one. */
export async function longHistory(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const bot = await startMetered(stack, "bot");
  await warmUp(bot);
  const chats = { base: await seededChat(bot, IN_VIEW), bot: await seededChat(bot, LONG) };
  const both = Object.values(chats);
  const once = (measure: (chat: number) => Promise<number>): Promise<Pair<number[]>> =>
    interleave(chats, 1, measure);
  const stored = await once(async (chat) =>
    Number((await bot.query(chat, "SELECT count(*) n FROM history"))[0]?.n),
  );

  const [woken, warm]: [Pair<number[]>[], Pair<number[]>[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    await cut(bot, both);
    woken.push(await interleave(chats, TURNS, (chat) => bot.evict(chat).then(() => timedTurn(bot, chat))));
    warm.push(await interleave(chats, TURNS, (chat) => timedTurn(bot, chat)));
  }
  const medians = (samples: Pair<number[]>[]): Pair<number[]> => ({
    base: samples.map((sample) => median(sample.base)),
    bot: samples.map((sample) => median(sample.bot)),
  });

  await cut(bot, both);
  const read = await once(async (chat) => (await costOf(bot, [chat], () => turn(bot, chat))).objectRowsRead);
  const bytes = await once((chat) => turn(bot, chat).then(() => bot.world.model.requests.at(-1)?.bytes ?? 0));
  return [
    { name: "Messages stored", ...stored },
    { name: "Model request (bytes)", ...bytes },
    { name: "Reply, session in memory (ms)", ...medians(warm) },
    { name: "Reply, session evicted (ms)", ...medians(woken) },
    { name: "Object rows read, session evicted", ...read },
  ];
}
