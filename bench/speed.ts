import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pidusage from "pidusage";
import { PACKAGE_ROOT } from "../src/cli/project.ts";
import { listening, type Running, Sandbox } from "../test/cli/launch.ts";
import { startWorld, type World } from "../test/cli/world.ts";
import { BURST_CHATS, burst, newChat, type Target, timedTurn, turn, warmUp } from "./chats.ts";
import { type Figure, interleave, median, type Pair, quantile, timed } from "./figures.ts";

const BURSTS = 9;
const WARM_CHATS = 3;
const WARM_TURNS = 20;
const CROWD = 1000;
const CROWD_MODEL_MS = 1000;
const AFTER_BURST_MS = 500;
/** Longer than a watchdog alarm, and than the 10 s after which an idle object is evicted. */
const DEFERRED_WORK_MS = 12_000;

interface Program {
  world: World;
  start(data: string): Promise<Running>;
}

type Subject = Target & Running;

async function programs(stack: AsyncDisposableStack): Promise<Pair<Program>> {
  const [floor, bot] = [stack.use(await startWorld()), stack.use(await startWorld())];
  const [floorBox, botBox] = [stack.use(new Sandbox()), stack.use(new Sandbox())];
  const script = join(import.meta.dirname, "serve-floor.ts");
  const variables = { ...floor.open, NODE_COMPILE_CACHE: join(PACKAGE_ROOT, "node_modules/.cache/node") };
  return {
    base: { world: floor, start: (data) => listening(floorBox.node([script, data], variables)) },
    bot: { world: bot, start: (data) => botBox.start(bot.open, data) },
  };
}

async function warmSubjects(stack: AsyncDisposableStack): Promise<Pair<Subject>> {
  const warm = async ({ world, start }: Program): Promise<Subject> => {
    const subject = { world, ...(await start("data")) };
    await warmUp(subject);
    return subject;
  };
  const { base, bot } = await programs(stack);
  const subjects = { base: await warm(base), bot: await warm(bot) };
  await sleep(DEFERRED_WORK_MS);
  return subjects;
}

/** The CPU time so far and the memory now, of Node and workerd together. */
async function usage(subject: Subject): Promise<{ cpuMs: number; bytes: number }> {
  const processes = Object.values(await pidusage(await subject.pids())).filter(Boolean);
  pidusage.clear();
  return {
    cpuMs: processes.reduce((sum, { ctime }) => sum + ctime, 0),
    bytes: processes.reduce((sum, { memory }) => sum + memory, 0),
  };
}

async function latency(subjects: Pair<Subject>): Promise<Figure[]> {
  const samples: Pair<number[]>[] = [];
  for (const chat of Array.from({ length: WARM_CHATS }, newChat)) {
    await Promise.all([turn(subjects.base, chat), turn(subjects.bot, chat)]);
    samples.push(await interleave(subjects, WARM_TURNS, (subject) => timedTurn(subject, chat)));
  }
  const figure = (name: string, pick: (times: number[]) => number): Figure => ({
    name: `Reply in a warm chat, ${name} (ms)`,
    base: samples.map(({ base }) => pick(base)),
    bot: samples.map(({ bot }) => pick(bot)),
  });
  return [figure("p50", median), figure("p90", (times) => quantile(times, 0.9))];
}

async function bursts(subjects: Pair<Subject>): Promise<Figure[]> {
  const before = { base: await usage(subjects.base), bot: await usage(subjects.bot) };
  const rates = await interleave(subjects, BURSTS, async (subject) => {
    await sleep(AFTER_BURST_MS);
    return (BURST_CHATS * 1000) / (await timed(() => burst(subject)));
  });
  await sleep(DEFERRED_WORK_MS);
  const after = { base: await usage(subjects.base), bot: await usage(subjects.bot) };
  const perTurn = (side: "base" | "bot"): number[] => [
    (after[side].cpuMs - before[side].cpuMs) / (BURSTS * BURST_CHATS),
  ];
  return [
    { name: `${BURST_CHATS} new chats at once (turns/s)`, ...rates },
    { name: "CPU per turn in those bursts (ms)", base: perTurn("base"), bot: perTurn("bot") },
    { name: "Memory after them (MiB)", base: [after.base.bytes / 2 ** 20], bot: [after.bot.bytes / 2 ** 20] },
  ];
}

/** Each round has new processes, since CPU time differs by a fifth from one process to the next. */
export async function speed(rounds: number): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (let round = 0; round < rounds; round++) {
    await using stack = new AsyncDisposableStack();
    const subjects = await warmSubjects(stack);
    // Bursts go first: they end with a wait for deferred work, which keeps it out of the latency.
    const throughput = await bursts(subjects);
    figures.push(...(await latency(subjects)), ...throughput);
  }
  return [...Map.groupBy(figures, ({ name }) => name)].map(([name, all]) => ({
    name,
    base: all.flatMap(({ base }) => base ?? []),
    bot: all.flatMap(({ bot }) => bot),
  }));
}

export async function firstReply(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const { base, bot } = await interleave(
    await programs(stack),
    rounds + 1,
    async ({ world, start }, round) => {
      const began = performance.now();
      const running = await start(`data-${round}`);
      await turn({ world, url: running.url }, newChat());
      const took = performance.now() - began;
      await running.signalAll("SIGTERM");
      return took;
    },
  );
  return [
    { name: "Start to first reply, with a build (ms)", base: base.slice(0, 1), bot: bot.slice(0, 1) },
    { name: "Start to first reply, already built (ms)", base: base.slice(1), bot: bot.slice(1) },
  ];
}

/** 1,000 new chats write at once to a model that takes a second. It throws unless each gets one reply. */
export async function crowd(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const lastReply = await interleave(await warmSubjects(stack), rounds, async (subject) => {
    const chats = Array.from({ length: CROWD }, newChat);
    const took = await timed(() => Promise.all(chats.map((chat) => turn(subject, chat, CROWD_MODEL_MS))));
    await sleep(DEFERRED_WORK_MS);
    const doubled = chats.find((chat) => subject.world.telegram.sentTo(chat).length > 1);
    if (doubled) throw new Error(`Chat ${doubled} got its reply twice.`);
    return took;
  });
  return [{ name: "To the last of 1,000 replies (ms)", ...lastReply }];
}
