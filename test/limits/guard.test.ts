import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { buildWorker } from "../../src/cli/build.ts";
import { type Runtime, startRuntime } from "../../src/cli/runtime.ts";
import { until } from "../bot/harness.ts";
import { withWatchedImports } from "./imports.ts";

const folder = mkdtempSync(join(tmpdir(), "nahida-test-"));
const server = createServer((_, response) => response.end());
let runtime: Runtime;
let violations = [];

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const bundle = await buildWorker({
    config: join(import.meta.dirname, "../../nahida.config.ts"),
    entry: join(import.meta.dirname, "offender.ts"),
    outDir: join(folder, "bundle"),
  });
  runtime = await startRuntime({
    bundle: withWatchedImports(bundle),
    dataDir: folder,
    port: 0,
    variables: { OWN_SERVER: `http://127.0.0.1:${server.address().port}` },
    internet: () => new Response(),
    onLog: (line) => line.includes('"limit.exceeded"') && violations.push(JSON.parse(line).what),
  });
});
beforeEach(() => {
  violations = [];
});
afterAll(async () => {
  await runtime?.stop();
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true, force: true });
});

const visit = async (path) => (await fetch(`${runtime.url}/${path}`)).text();

test.each([
  ["worker/fetch", 50, "more than 50 fetches"],
  ["object/fetch", 50, "more than 50 fetches"],
  ["object/browse", 50, "more than 50 fetches"],
  ["alarm/fetch", 50, "more than 50 fetches"],
  ["socket/fetch", 50, "more than 50 fetches"],
  ["worker/batch", 50, "more than 50 D1 queries"],
  ["object/query", 50, "more than 50 D1 queries"],
  ["worker/call", 1000, "more than 1000 calls"],
  ["worker/row", 2_000_000, "a row of more than"],
  ["object/row", 2_000_000, "a row of more than"],
  ["worker/statement", 100_000, "statement too long"],
  ["object/statement", 100_000, "statement too long"],
  ["worker/parameters", 100, "too many SQL variables"],
  ["object/parameters", 100, "too many SQL variables"],
  ["worker/pattern", 50, "pattern too complex"],
  ["object/pattern", 50, "pattern too complex"],
  ["object/timer", 0, "a timer of 60000 ms is left running"],
  ["object/deadline", 0, "a timer of 60000 ms is left running"],
  ["worker/load", 0, "with 10 ms of CPU"],
])("%s may go to %d, and one more is reported", async (path, most, reported) => {
  expect(await visit(`${path}/${most}`)).toBe("done");
  await visit(`${path}/${most + 1}`);
  await until(() => expect(violations).toEqual([expect.stringContaining(reported)]));
  expect(violations[0]).toContain(String(most + 1));
});

test("the cron handler is held to the same, and the call that goes too far fails", async () => {
  await runtime.triggerCron("query/50");
  await expect(runtime.triggerCron("query/51")).rejects.toThrow("more than 50");
  await until(() => expect(violations).toEqual(["The cron handler: more than 50 D1 queries"]));
});
