import { strictEqual } from "node:assert";
import { delimiter } from "node:path";
import { OWN_SCRIPT } from "../src/cli/own-command.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import { type Figure, interleave, median, timed } from "./figures.ts";

const CALLS_A_ROUND = 5;
const COMMANDS = ["--help", "status", "logs", "config get", "config set name Nahida", "workspace files"];

/** Whole commands, from the system's Node as a user starts them, beside a Node that makes one request. */
export async function cli(rounds: number): Promise<Figure[]> {
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  const { url } = await sandbox.start(world.open);
  await world.ask(url, 1, "Hello");
  const folders = process.env.PATH?.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const PATH = folders?.join(delimiter) ?? "";
  const time = (args: string[]): Promise<number> =>
    timed(async () => {
      const launched = sandbox.program("node", args, { PATH });
      strictEqual((await launched.ended).code, 0, launched.output());
    });

  const figures: Figure[] = [];
  for (const command of COMMANDS) {
    const sides = { base: ["-e", `fetch("${url}/health")`], bot: [OWN_SCRIPT, ...command.split(" ")] };
    // The first call fills Node's compile cache.
    await time(sides.bot);
    const figure = { name: `nahida ${command} (ms)`, base: [] as number[], bot: [] as number[] };
    for (let round = 0; round < rounds; round++) {
      const { base, bot } = await interleave(sides, CALLS_A_ROUND, time);
      figure.base.push(median(base));
      figure.bot.push(median(bot));
    }
    figures.push(figure);
  }
  return figures;
}
