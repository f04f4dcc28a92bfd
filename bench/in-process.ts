import { type Bundle, buildWorker } from "../src/cli/build.ts";
import { projectAt } from "../src/cli/project.ts";
import { type Runtime, type RuntimeOptions, startRuntime } from "../src/cli/runtime.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import type { Target } from "./chats.ts";

export const SECRETS = { NAHIDA_ADMIN_TOKEN: "a".repeat(64), NAHIDA_SECRET_KEY: "b".repeat(64) };

/** Runs a Worker, by default the bot, under this process until `stack` is disposed. */
export async function startInProcess(
  stack: AsyncDisposableStack,
  {
    entry,
    config,
    variables,
    ...options
  }: { entry?: string; config?: string } & Partial<
    Pick<RuntimeOptions, "wrangler" | "unsafeInspector" | "unsafeInspectDurableObjects" | "variables">
  >,
): Promise<Target & { bundle: Bundle; runtime: Runtime }> {
  const world = stack.use(await startWorld());
  const sandbox = stack.use(new Sandbox());
  const bundle = await buildWorker({
    ...projectAt(sandbox.folder),
    entry,
    readable: options.unsafeInspector,
    ...(config && { config }),
  });
  const runtime = await startRuntime({
    bundle,
    dataDir: sandbox.path("data"),
    port: 0,
    onLog: (line, level) => level === "error" && console.error(line),
    ...options,
    variables: { ...SECRETS, ...world.open, ...variables },
  });
  stack.defer(runtime.stop);
  return { world, url: runtime.url, bundle, runtime };
}
