import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, SeenRequest } from "../test/servers/model.ts";
import { newChat, turn } from "./chats.ts";
import { type Figure, interleave, quantile, timed } from "./figures.ts";
import { startInProcess } from "./in-process.ts";
import { type Metered, startMetered } from "./metered.ts";
import type { Counts } from "./orders.ts";

const JOBS = 1000;
const AT_ONCE = 50;
/** Long enough to make the jobs, and for their sessions to be evicted. */
const LEAD_MS = 60_000;
const AGENTS = 8;
const MODEL_MS = 1000;
const IDLE_CHATS = 200;
const TICK_MS = 15 * 60_000;
const TICKS_A_DAY = 96;
const OBJECT_GB = 0.128;

/** How late each of 1,000 jobs is sent, when all are due in the same second. Each has a session of its own. */
async function lateness(verb: "add" | "ask"): Promise<number[]> {
  await using stack = new AsyncDisposableStack();
  const chats = Array.from({ length: JOBS }, newChat);
  const { world, url } = await startInProcess(stack, {
    variables: { NAHIDA_MEMBERS: chats.map((chat) => `telegram:${chat}`).join() },
  });
  world.model.respond(() => "tea");
  const dueAt = Math.ceil((Date.now() + LEAD_MS) / 1000) * 1000;
  for (let at = 0; at < JOBS; at += AT_ONCE) {
    const line = `/cron ${verb} ${new Date(dueAt).toISOString()} | tea`;
    await Promise.all(chats.slice(at, at + AT_ONCE).map((chat) => world.ask(url, chat, line)));
  }
  if (Date.now() > dueAt) throw new Error("The jobs were due before all had been made.");
  await Promise.all(chats.map((chat) => world.telegram.waitFor(chat, 2, 10 * LEAD_MS)));
  // Past the alarms that follow a run, in case one repeats it.
  await sleep(10_000);
  return chats.map((chat) => {
    const [, fired, ...more] = world.telegram.sentTo(chat);
    if (!fired?.text.endsWith("tea") || more.length > 0)
      throw new Error(`Chat ${chat} did not get its job once.`);
    return fired.at - dueAt;
  });
}

export async function jobs(): Promise<Figure[]> {
  const [base, bot] = [await lateness("add"), await lateness("ask")];
  return Object.entries({ least: 0, p50: 0.5, p99: 0.99, most: 1 }).map(([name, share]) => ({
    name: `Lateness, ${name} (ms)`,
    base: [quantile(base, share)],
    bot: [quantile(bot, share)],
  }));
}

/** A parent that spawns as many as it is told and yields, and children that take a second. */
function delegating({ system, lastUserText }: SeenRequest): Answer {
  if (system.includes("You are a sub-agent")) return { text: "a result", delayMs: MODEL_MS };
  const results = lastUserText.split("a result").length - 1;
  if (results > 0) return `${results} results`;
  const spawn = { name: "agent_spawn", input: { task: "Look something up." } };
  const count = Number(/spawn (\d+)/.exec(lastUserText)?.[1]);
  return { toolCalls: [...Array.from({ length: count }, () => spawn), { name: "agent_yield", input: {} }] };
}

export async function agents(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const chat = newChat();
  const { world, url } = await startInProcess(stack, { variables: { NAHIDA_MEMBERS: `telegram:${chat}` } });
  world.model.respond(delegating);
  async function measure(count: number): Promise<number> {
    await world.ask(url, chat, "/new");
    return timed(async () => {
      const reply = await world.ask(url, chat, `spawn ${count}`);
      if (reply !== `${count} results`) throw new Error(`${count} sub-agents gave: ${reply}`);
    });
  }
  await measure(AGENTS);
  return [
    { name: "Message to reply (ms)", ...(await interleave({ base: 1, bot: AGENTS }, 3 * rounds, measure)) },
  ];
}

/** Moves a session's stored times back, as if this long had passed. Its alarm is then run by hand. */
async function age(bot: Metered, chat: number, ms: number): Promise<void> {
  await bot.query(chat, "UPDATE seen SET at = at - ?", ms);
  await bot.query(chat, "UPDATE state SET json = json_set(json, '$.tidyAt', json ->> '$.tidyAt' - ?)", ms);
  await bot.evict(chat);
}

/** The costliest day of a week in which nobody writes: the one when every chat's delivery keys are deleted. */
export async function idleWeek(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const chats = Array.from({ length: IDLE_CHATS }, newChat);
  const [owner = 0] = chats;
  const bot = await startMetered(stack, "bot", {
    NAHIDA_OWNERS: `telegram:${owner}`,
    // Consolidation belongs to the last turn, and is over before the week begins.
    NAHIDA_MEMORY_CONSOLIDATE_AFTER_MINUTES: "0",
  });
  const { world, url, runtime } = bot;
  for (const chat of chats) await turn(bot, chat);
  const write = { name: "workspace_write", input: { path: "HEARTBEAT.md", content: "# Heartbeat\n" } };
  world.model.respond(({ messages }) =>
    messages.at(-1)?.role === "tool" ? "Done." : { toolCalls: [write] },
  );
  await world.ask(url, owner, "Make an empty checklist.");
  await bot.settle(chats);

  const calls = world.model.requests.length;
  const days: (Counts & { awakeMs: number })[] = [];
  for (let day = 0; day < 7; day++) {
    if (day === 4) {
      for (const chat of chats) await age(bot, chat, day * TICKS_A_DAY * TICK_MS);
      await bot.query(undefined, "UPDATE sessions SET due_at = 1");
    }
    const before = await bot.counts();
    let awakeMs = 0;
    for (let tick = 0; tick < TICKS_A_DAY; tick++) {
      const at = new Date(Date.now() + (day * TICKS_A_DAY + tick) * TICK_MS);
      awakeMs += await timed(() => runtime.triggerCron(undefined, at));
    }
    await bot.settle(chats);
    const after = await bot.counts();
    const used = Object.entries(after).map(([name, count]) => [name, count - Reflect.get(before, name)]);
    days.push({ ...Object.fromEntries(used), awakeMs });
  }
  if (world.model.requests.length > calls) throw new Error("An idle bot called the model.");

  const figures = (name: string, quota: number, pick: (day: (typeof days)[number]) => number): Figure[] =>
    [
      { name: `${name}, a usual day`, base: [quota], bot: days.map(pick) },
      { name: `${name}, the dearest`, base: [quota], bot: [Math.max(...days.map(pick))] },
    ].map((figure) => ({ ...figure, bot: [quantile(figure.bot, 0.5)] }));
  return [
    ...figures("Object requests", 100_000, (day) => day.objectCalls),
    // Each session that is woken is taken to stay for a second.
    ...figures(
      "Object duration (GB-s)",
      13_000,
      (day) => (day.awakeMs / 1000 + day.objectCalls - TICKS_A_DAY) * OBJECT_GB,
    ),
    ...figures("Object rows written", 100_000, (day) => day.objectRows),
    ...figures("Object rows read", 5_000_000, (day) => day.objectRowsRead),
    ...figures("D1 rows written", 100_000, (day) => day.d1Rows),
    ...figures("D1 rows read", 5_000_000, (day) => day.d1RowsRead),
  ];
}
