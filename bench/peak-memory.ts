import { setTimeout as sleep } from "node:timers/promises";
import { type RuntimeOptions, startRuntime } from "../src/cli/runtime.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { inspect } from "./inspector.ts";

/** V8 collects its whole heap after every few megabytes that it allocates, and prints the sizes each time. */
const V8_FLAGS = "--trace-gc --trace-gc-verbose --gc-global --max-semi-space-size=4";
const HEAP_BEFORE = /^\[\d+:\w+\] +\d+ ms: Mark-Compact\D*([\d.]+) /;
const BUFFERS_AFTER = /^\[\d+:\w+\] (?:Backing store memory|External memory reported): +(\d+) KB/;

/**
 * Runs a Worker under `load`, and returns the peak of its heap plus its array buffers, in MB. Garbage
 * counts until it is collected. It takes two sources: the inspector answers only between tasks, so it misses the
 * peak of a long one, such as building a DOM, and the trace misses buffers that die between two collections.
 */
export async function peakMemory(
  options: Pick<RuntimeOptions, "bundle" | "variables" | "wrangler" | "internet">,
  load: (url: string) => Promise<unknown>,
): Promise<number> {
  await using stack = new AsyncDisposableStack();
  let peak = 0;
  let collected = 0;
  let buffers = 0;
  function onLog(line: string): void {
    const [, mebibytes] = HEAP_BEFORE.exec(line) ?? [];
    const [, kibibytes] = BUFFERS_AFTER.exec(line) ?? [];
    if (mebibytes) collected = Number(mebibytes) * 2 ** 20;
    if (kibibytes) peak = Math.max(peak, collected + Math.max(buffers, Number(kibibytes) * 1024));
  }

  const dataDir = stack.use(new Sandbox()).path("data");
  process.env.MINIFLARE_WORKERD_V8_FLAGS = V8_FLAGS;
  stack.defer(() => void delete process.env.MINIFLARE_WORKERD_V8_FLAGS);
  const runtime = await startRuntime({ ...options, dataDir, port: 0, onLog, unsafeInspector: true });
  stack.defer(runtime.stop);
  const { call } = stack.use(await inspect(runtime));

  let isOver = false;
  async function watch(): Promise<void> {
    for (let isLast = false; !isLast; await sleep(1)) {
      isLast = isOver;
      const { usedSize, backingStorageSize } = await call("Runtime.getHeapUsage");
      buffers = backingStorageSize;
      peak = Math.max(peak, usedSize + buffers);
    }
  }
  await Promise.all([
    watch(),
    load(runtime.url).finally(() => {
      isOver = true;
    }),
  ]);
  return peak / 1e6;
}
