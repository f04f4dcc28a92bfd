// `npm run coverage`: runs the tests on instrumented copies of the source, and adds up what ran in vitest, in workerd
// and in the `nahida` command. Given test files, it reports on those and applies no floor.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createCoverageMap } from "@vitest/istanbul-lib-coverage";
import { create, createContext } from "@vitest/istanbul-lib-report";
import { PACKAGE_ROOT } from "../../src/cli/project.ts";
import { COPIES, FOLDER, HITS, type Hits } from "./files.ts";
import { instrumentSources } from "./instrument.ts";

/** The share of lines, in percent, that the whole suite must run. */
const FLOOR = 92;

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(HITS, { recursive: true });
const files = instrumentSources();

const filters = process.argv.slice(2);
const preload = `--import=${import.meta.resolve("./preload.mjs")}`;
const { status } = spawnSync(
  process.execPath,
  ["node_modules/vitest/vitest.mjs", "run", "--config", "scripts/coverage/vitest.config.ts", ...filters],
  {
    cwd: PACKAGE_ROOT,
    stdio: "inherit",
    env: { ...process.env, NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${preload}` },
  },
);

function add(total: Record<string, number> | number[], counts: object): void {
  for (const [key, count] of Object.entries(counts)) Reflect.set(total, key, Reflect.get(total, key) + count);
}

const readings = readdirSync(HITS).filter((name) => name.endsWith(".json"));
for (const name of readings) {
  const hits: Hits = JSON.parse(readFileSync(join(HITS, name), "utf8"));
  for (const [path, { s, f, b }] of Object.entries(hits)) {
    const file = files[path];
    if (!file) throw new Error(`${path} was counted, and is not among the sources.`);
    add(file.s, s);
    add(file.f, f);
    for (const [key, counts] of Object.entries(b)) add(file.b[key] ?? [], counts);
  }
}
for (const folder of [COPIES, HITS]) rmSync(folder, { recursive: true });

const coverageMap = createCoverageMap(files);
const context = createContext({ dir: FOLDER, coverageMap });
for (const format of ["text-summary", "json-summary", "html"] as const) create(format).execute(context);

const { pct } = coverageMap.getCoverageSummary().lines;
const isLow = filters.length === 0 && Number(pct) < FLOOR;
console.log(`${readings.length} processes were read. See coverage/index.html.`);
if (isLow) console.error(`The tests ran ${pct}% of the lines, and the floor is ${FLOOR}%.`);
process.exitCode = status === 0 && !isLow ? 0 : 1;
