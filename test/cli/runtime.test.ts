import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { tickCrons } from "../../src/cli/cron.ts";
import { withChoices } from "../../src/cli/deploy/config-edits.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { readWranglerConfig } from "../../src/cli/wrangler-config.ts";
import { Sandbox } from "./launch.ts";

const OBJECTS = readWranglerConfig().durable_objects.bindings;

/** A Worker that tells what the runtime gave it. */
const WITNESS = `
const crons = [];
${OBJECTS.map(({ class_name }) => `export class ${class_name} {}`).join("\n")}
export default {
  fetch: (request, env) => Response.json({ bindings: Object.keys(env).sort(), crons }),
  scheduled: ({ cron }) => void crons.push(cron),
};`;

async function startWitness(edit = (toml) => toml) {
  const stack = new AsyncDisposableStack();
  const sandbox = stack.use(new Sandbox());
  sandbox.write("wrangler.toml", edit(readFileSync(sandbox.path("wrangler.toml"), "utf8")));
  const runtime = await startRuntime({
    bundle: { modules: { "index.js": WITNESS } },
    wrangler: readWranglerConfig(sandbox.path("wrangler.toml")),
    dataDir: sandbox.path("data"),
    port: 0,
    variables: {},
  });
  stack.defer(runtime.stop);
  return Object.assign(stack, { runtime, seen: async () => (await fetch(runtime.url)).json() });
}

test("by default there is no bucket, and Workers AI is left out", async () => {
  await using witness = await startWitness();
  expect((await witness.seen()).bindings).toEqual(
    ["CONSOLE_FILES", "DB", "LOADER", "PUBLIC_NETWORK", ...OBJECTS.map(({ name }) => name)].sort(),
  );
});

test("the bucket that `deploy --r2` writes into wrangler.toml is bound", async () => {
  await using witness = await startWitness((toml) => withChoices("wrangler.toml", toml, { r2: true }));
  expect((await witness.seen()).bindings).toContain("BLOBS");
});

test("cron triggers reach the scheduled handler by themselves", async () => {
  await using witness = await startWitness();
  const stopping = new AbortController();
  witness.defer(() => stopping.abort());
  // The sixth field, which Cloudflare lacks, spares the test a minute's wait.
  tickCrons(["* * * * * *"], witness.runtime, stopping.signal);
  await vi.waitFor(async () => expect((await witness.seen()).crons).toContain("* * * * * *"), 10_000);
});
