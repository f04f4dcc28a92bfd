import { newChat, turn } from "./chats.ts";
import type { Figure } from "./figures.ts";
import { type Metered, startMetered } from "./metered.ts";
import type { Counts } from "./orders.ts";

const CHATS = 5;
/** Long enough for the typing indicator to show and for a watchdog alarm to go off. */
const SLOW_MODEL_MS = 6000;

/** Per turn. The deletes are those that removing every row which the turn left would take, history too. */
export interface Cost extends Counts {
  objectDeletes: number;
  d1Deletes: number;
}

/** The rows of a session, or of D1, with one more for each index. */
async function storedRows({ query }: Metered, chat?: number): Promise<number> {
  const schema = await query(
    chat,
    `SELECT tbl_name AS name FROM sqlite_master
     WHERE type IN ('table', 'index') AND tbl_name NOT GLOB '_cf_*' AND tbl_name NOT GLOB 'sqlite_*'`,
  );
  const sizes = schema.map(({ name }) => `(SELECT count(*) FROM "${name}")`);
  const [total] = await query(chat, `SELECT ${[0, ...sizes].join(" + ")} AS size`);
  return Number(total?.size ?? 0);
}

type Act = (chat: number) => Promise<unknown>;

/** The mean counts of `act` over some chats, with all that follows it. */
async function countsOf(bot: Metered, chats: number[], act: Act): Promise<Counts> {
  const before = await bot.counts();
  for (const chat of chats) await act(chat);
  await bot.settle(chats);
  const after = await bot.counts();
  const mean = (name: keyof Counts): number => (after[name] - before[name]) / chats.length;
  return {
    objectCalls: mean("objectCalls"),
    objectRows: mean("objectRows"),
    objectRowsRead: mean("objectRowsRead"),
    d1Rows: mean("d1Rows"),
    d1RowsRead: mean("d1RowsRead"),
    d1Trips: mean("d1Trips"),
    fetches: mean("fetches"),
  };
}

/** The same in chats that exist. Each is evicted first, as it mostly is between people's messages. */
export async function costOf(bot: Metered, chats: number[], act: Act): Promise<Cost> {
  async function stored(): Promise<{ objects: number; d1: number }> {
    const sessions = await Promise.all(chats.map((chat) => storedRows(bot, chat)));
    return { objects: sessions.reduce((sum, rows) => sum + rows), d1: await storedRows(bot) };
  }

  const before = await stored();
  await Promise.all(chats.map(bot.evict));
  const counts = await countsOf(bot, chats, act);
  const after = await stored();
  return {
    ...counts,
    objectDeletes: Math.max(0, after.objects - before.objects) / chats.length,
    d1Deletes: Math.max(0, after.d1 - before.d1) / chats.length,
  };
}

export interface TurnCosts {
  /** A chat's first turn, which creates its tables. */
  first: Counts & { requestBytes: number };
  later: Cost;
  chats: number[];
}

/** The cost of tool-free turns. */
export async function turnCosts(bot: Metered): Promise<TurnCosts> {
  const act: Act = (chat) => turn(bot, chat);
  // What happens once in a bot's life, such as creating the tables of D1, is no turn's cost.
  await countsOf(bot, [newChat()], act);

  const chats = Array.from({ length: CHATS }, newChat);
  const first = await countsOf(bot, chats, act);
  const requestBytes = bot.world.model.requests.at(-1)?.bytes ?? 0;
  return { first: { ...first, requestBytes }, later: await costOf(bot, chats, act), chats };
}

export function slowTurnCost(bot: Metered, { chats }: TurnCosts): Promise<Cost> {
  return costOf(bot, chats.slice(0, 1), (chat) => turn(bot, chat, SLOW_MODEL_MS));
}

export const objectTotal = (cost: Cost): number => cost.objectRows + cost.objectDeletes;
export const d1Total = (cost: Cost): number => cost.d1Rows + cost.d1Deletes;

export async function counts(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  async function measure(subject: "floor" | "bot"): Promise<TurnCosts & { slow: Cost }> {
    const metered = await startMetered(stack, subject);
    const costs = await turnCosts(metered);
    return { ...costs, slow: await slowTurnCost(metered, costs) };
  }
  const [floor, bot] = [await measure("floor"), await measure("bot")];
  const figure = (name: string, pick: (costs: typeof bot) => number): Figure => ({
    name,
    base: [pick(floor)],
    bot: [pick(bot)],
  });
  return [
    figure("Object rows written", ({ later }) => later.objectRows),
    figure("Object rows written, with later deletes", ({ later }) => objectTotal(later)),
    figure("Object rows read", ({ later }) => later.objectRowsRead),
    figure("D1 rows written, with later deletes", ({ later }) => d1Total(later)),
    figure("D1 round trips", ({ later }) => later.d1Trips),
    figure("Fetches", ({ later }) => later.fetches),
    figure("6 s model: object rows, with later deletes", ({ slow }) => objectTotal(slow)),
    figure("6 s model: fetches", ({ slow }) => slow.fetches),
    figure("A chat's first turn: object rows written", ({ first }) => first.objectRows),
    figure("A chat's first turn: D1 rows written", ({ first }) => first.d1Rows),
    figure("A chat's first turn: model request (bytes)", ({ first }) => first.requestBytes),
  ];
}
