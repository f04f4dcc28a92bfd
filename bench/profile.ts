import { writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { BURST_CHATS, burst, converse, type Target, warmUp } from "./chats.ts";
import { startInProcess } from "./in-process.ts";
import { inspect } from "./inspector.ts";

const SAMPLE_MICROSECONDS = 200;
const SHOWN = 25;
const LOADS_PER_ROUND = 3;

const LOADS: Record<string, (target: Target) => Promise<unknown>> = {
  warm: (target) => converse(target, BURST_CHATS / 2).then(() => converse(target, BURST_CHATS / 2)),
  burst,
};

/** For each line of a module, the file that it came from. esbuild names each in a comment above its code. */
function sourcesOf(module: string): string[] {
  let source = "";
  return module.split("\n").map((line) => {
    source = /^\/\/ (\S+\.[cm]?[jt]s)$/.exec(line)?.[1] ?? source;
    return source;
  });
}

/**
 * Adds up samples, not time: workerd samples only while it runs the isolate, so the time before a sample
 * includes any wait. A native call counts for the file that made it.
 */
function hotSpots({ nodes, samples = [] }: Profiler.Profile, modules: Record<string, string>): string {
  const sources = new Map(Object.entries(modules).map(([name, text]) => [name, sourcesOf(text)]));
  const hits = Map.groupBy(samples, (id) => id);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const totals = { "Own time by file": new Map(), "Own time": new Map(), "With callees": new Map() };
  const add = (total: Map<string, number>, key: string, count: number): unknown =>
    total.set(key, (total.get(key) ?? 0) + count);

  function visit(
    node: Profiler.ProfileNode | undefined,
    callerFile: string | undefined,
    stack: string[],
  ): void {
    if (!node) return;
    const { functionName, url, lineNumber } = node.callFrame;
    const ownFile = sources.get(url.split("/").at(-1) ?? "")?.[lineNumber];
    const file = ownFile ?? callerFile;
    const name = `${functionName || "(anonymous)"} ${ownFile ?? (file ? `(native, from ${file})` : "")}`;
    const callers = ownFile ? [...stack, name] : stack;
    const count = hits.get(node.id)?.length ?? 0;
    add(totals["Own time by file"], file ?? name, count);
    add(totals["Own time"], name, count);
    for (const caller of new Set(callers)) add(totals["With callees"], caller, count);
    for (const child of node.children ?? []) visit(byId.get(child), file, callers);
  }
  visit(nodes[0], undefined, []);

  return Object.entries(totals)
    .flatMap(([title, total]) => [
      `  ${title}`,
      ...[...total]
        .sort(([, a], [, b]) => b - a)
        .slice(0, SHOWN)
        .map(([name, count]) => `${((100 * count) / samples.length).toFixed(1).padStart(8)}%  ${name}`),
    ])
    .join("\n");
}

/** Writes a CPU profile of the bot under each load into the current folder, and describes them. */
export async function profile(rounds: number): Promise<string> {
  await using stack = new AsyncDisposableStack();
  const target = await startInProcess(stack, { unsafeInspector: true });
  const { runtime, bundle } = target;
  await warmUp(target);

  const { call } = stack.use(await inspect(runtime));
  await call("Profiler.enable");
  await call("Profiler.setSamplingInterval", { interval: SAMPLE_MICROSECONDS });
  const reports: string[] = [];
  for (const [name, load] of Object.entries(LOADS)) {
    await call("Profiler.start");
    for (let count = 0; count < rounds * LOADS_PER_ROUND; count++) await load(target);
    const { profile } = await call("Profiler.stop");
    writeFileSync(`${name}.cpuprofile`, JSON.stringify(profile));
    const title = `${name}.cpuprofile: ${profile.samples.length} samples in ${rounds * LOADS_PER_ROUND * BURST_CHATS} turns`;
    reports.push(`${title}\n${hotSpots(profile, bundle.modules)}`);
  }
  return reports.join("\n\n");
}
