import { availableParallelism, cpus, loadavg } from "node:os";
import { Argument, InvalidArgumentError, program } from "commander";
import { apiLists } from "./api.ts";
import { backup } from "./backup.ts";
import { cli } from "./cli.ts";
import { counts } from "./counts.ts";
import { table } from "./figures.ts";
import { groupDay } from "./group.ts";
import { longHistory } from "./history.ts";
import { isolate } from "./isolate.ts";
import { markdown } from "./markdown.ts";
import { nodes } from "./nodes.ts";
import { plugins } from "./plugins.ts";
import { profile } from "./profile.ts";
import { recall } from "./recall.ts";
import { recovery } from "./recovery.ts";
import { crowd, firstReply, speed } from "./speed.ts";
import { agents, idleWeek, jobs } from "./work.ts";
import { workerCpu } from "./worker-cpu.ts";

const BESIDE_FLOOR = { base: "Floor", bot: "Nahida" };

const CASES: Record<string, (rounds: number) => Promise<string>> = {
  speed: async (rounds) => table(BESIDE_FLOOR, await speed(rounds)),
  crowd: async (rounds) => table(BESIDE_FLOOR, await crowd(rounds)),
  counts: async () => table(BESIDE_FLOOR, await counts()),
  start: async (rounds) => table(BESIDE_FLOOR, [...(await firstReply(rounds)), ...(await recovery(rounds))]),
  history: async (rounds) => table({ base: "Short", bot: "Long" }, await longHistory(rounds)),
  memory: async (rounds) => table({ base: "2,000 facts", bot: "100,000 facts" }, await recall(rounds)),
  group: async () => table({ base: "Free, a day", bot: "Used" }, await groupDay()),
  jobs: async () => table({ base: "Reminders", bot: "Prompts" }, await jobs()),
  agents: async (rounds) => table({ base: "1 sub-agent", bot: "8 sub-agents" }, await agents(rounds)),
  idle: async () => table({ base: "Free, a day", bot: "Used" }, await idleWeek()),
  markdown: async (rounds) => table({ base: "At 10 KB", bot: "At 100 KB" }, await markdown(rounds)),
  isolate: async (rounds) => table({ base: "Limit (MB)", bot: "Peak (MB)" }, await isolate(rounds)),
  cpu: async (rounds) => table({ base: "Limit (ms)", bot: "CPU (ms)" }, await workerCpu(rounds)),
  nodes: async (rounds) => table({ base: "Direct", bot: "Through a node" }, await nodes(rounds)),
  plugins: async (rounds) => table({ base: "Built-in plugins", bot: "And 50 more" }, await plugins(rounds)),
  api: async (rounds) => table({ base: "Limit (ms)", bot: "Median (ms)" }, await apiLists(rounds)),
  backup: async () => table({ base: "Backup", bot: "Restore" }, await backup()),
  cli: async (rounds) => table({ base: "Node, one request", bot: "Nahida" }, await cli(rounds)),
  profile,
};

function parseRounds(text: string): number {
  if (/^[1-9]\d?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 99.");
}

await program
  .name("npm run bench --")
  .description("Measure the bot beside a minimal one. docs/performance.md has the method.")
  .addArgument(new Argument("[cases...]", "by default, all but profile").choices(Object.keys(CASES)))
  .option("--rounds <number>", "how often to measure", parseRounds, 3)
  .action(async (chosen: string[], { rounds }: { rounds: number }) => {
    const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
    console.log(`${machine}, ${process.platform}, load ${loadavg()[0]?.toFixed(1)}, ${rounds} rounds`);
    for (const [name, run] of Object.entries(CASES)) {
      if (chosen.length > 0 ? chosen.includes(name) : name !== "profile") {
        console.log(`\n${name}\n\n${await run(rounds)}`);
      }
    }
  })
  .parseAsync();
