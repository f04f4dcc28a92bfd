import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { dirname, join } from "node:path";
import type { FileCoverageData } from "@vitest/istanbul-lib-coverage";
import { createInstrumenter } from "@vitest/istanbul-lib-instrument";
import { PACKAGE_ROOT } from "../../src/cli/project.ts";
import { copyPath } from "./files.ts";

/** The console runs in a browser and the guest in a plugin's own isolate, where nothing reads the counters. */
const UNMEASURED = [
  "**/*.d.ts",
  "src/console/**",
  "src/host/installed/guest/**",
  "src/cli/plugin/template/**",
];

const own = (name: string): string => JSON.stringify(join(import.meta.dirname, name));

/** The copies differ from the product in these places, so that the product needs no hook for coverage. */
const SWAPS: Record<string, [string, string]> = {
  "src/cli/bundler.ts": ['"esbuild"', own("esbuild.ts")],
  "src/cli/runtime.ts": ['"miniflare"', own("miniflare.ts")],
  // Neither kind of build may be taken for the other.
  "src/cli/build.ts": ["entry: resolve(", "instrumented: true, entry: resolve("],
};

/** Writes a copy of each source file, and returns their maps with every count at zero. */
export function instrumentSources(): Record<string, FileCoverageData> {
  const instrumenter = createInstrumenter({
    esModules: true,
    coverageGlobalScope: "globalThis",
    coverageGlobalScopeFunc: false,
  });
  const files: Record<string, FileCoverageData> = {};
  for (const name of globSync("src/**/*.ts", { cwd: PACKAGE_ROOT, exclude: UNMEASURED })) {
    const path = join(PACKAGE_ROOT, name);
    // Types become spaces, so each position stays true without a source map.
    let code = instrumenter.instrumentSync(stripTypeScriptTypes(readFileSync(path, "utf8")), path);
    files[path] = instrumenter.lastFileCoverage();
    // Each copy would carry its maps too, which are most of its size and slow every start.
    code = code.replace(/statementMap:\{.*?\},s:\{/, "s:{");
    const swap = SWAPS[name.replaceAll("\\", "/")];
    if (swap && !code.includes(swap[0])) throw new Error(`${name} no longer holds ${swap[0]}. Update SWAPS.`);
    if (swap) code = code.replaceAll(...swap);
    mkdirSync(dirname(copyPath(path)), { recursive: true });
    writeFileSync(copyPath(path), code);
  }
  return files;
}
