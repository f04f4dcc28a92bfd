import { join } from "node:path";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import { newChat, type Target, timedTurn, turn, warmUp } from "./chats.ts";
import { type Cost, turnCosts } from "./counts.ts";
import { type Figure, interleave, median, type Pair } from "./figures.ts";
import { startMetered } from "./metered.ts";

const CONFIGS = {
  base: join(import.meta.dirname, "../nahida.config.ts"),
  bot: join(import.meta.dirname, "workers/plugins.config.ts"),
};
const CHATS = 3;
const TURNS = 20;

async function warmBot(stack: AsyncDisposableStack, config: string): Promise<Target> {
  const world = stack.use(await startWorld());
  const sandbox = stack.use(new Sandbox());
  const path = JSON.stringify(config);
  sandbox.write("nahida.config.ts", `export { default } from ${path};\n`);
  const target = { world, url: (await sandbox.start(world.open)).url };
  await warmUp(target);
  return target;
}

async function costUnder(config: string): Promise<Cost> {
  await using stack = new AsyncDisposableStack();
  return (await turnCosts(await startMetered(stack, "bot", undefined, config))).later;
}

/** A turn that uses no plugin's tool, with and without 50 more plugins. Each round has new processes. */
export async function plugins(rounds: number): Promise<Figure[]> {
  const samples: Pair<number[]>[] = [];
  let bytes: Pair<number[]> = { base: [], bot: [] };
  for (let round = 0; round < rounds; round++) {
    await using stack = new AsyncDisposableStack();
    const bots = {
      base: await warmBot(stack, CONFIGS.base),
      bot: await warmBot(stack, CONFIGS.bot),
    };
    for (const chat of Array.from({ length: CHATS }, newChat)) {
      bytes = await interleave(bots, 1, async (bot) => {
        await turn(bot, chat);
        return bot.world.model.requests.at(-1)?.bytes ?? 0;
      });
      samples.push(await interleave(bots, TURNS, (bot) => timedTurn(bot, chat)));
    }
    if (!bots.bot.world.model.requests.at(-1)?.system.includes("service49_save"))
      throw new Error("The 50 plugins are not all enabled.");
  }
  const [base, bot] = [await costUnder(CONFIGS.base), await costUnder(CONFIGS.bot)];
  return [
    {
      name: "Reply in a warm chat, p50 (ms)",
      base: samples.map(({ base }) => median(base)),
      bot: samples.map(({ bot }) => median(bot)),
    },
    { name: "A chat's first model request (bytes)", ...bytes },
    { name: "D1 round trips in a turn", base: [base.d1Trips], bot: [bot.d1Trips] },
    {
      name: "Rows written in a turn",
      base: [base.d1Rows + base.objectRows],
      bot: [bot.d1Rows + bot.objectRows],
    },
  ];
}
