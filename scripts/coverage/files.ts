// What the processes of a coverage run share on disk.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { FileCoverageData } from "@vitest/istanbul-lib-coverage";

const ROOT = join(import.meta.dirname, "../..");
export const FOLDER = join(ROOT, "coverage");
export const COPIES = join(FOLDER, "instrumented");
export const HITS = join(FOLDER, "hits");

/** How often each statement, function and branch has run, by file. */
export type Hits = Record<string, Pick<FileCoverageData, "s" | "f" | "b">>;

export const copyPath = (source: string): string => join(COPIES, `${relative(ROOT, source)}.js`);

/** The instrumented JavaScript of a source file, if it is measured. */
export function instrumented(source: string): string | undefined {
  const path = copyPath(source);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** In one step, since a test may kill the process that is writing. */
export function saveHits(json: string): void {
  const path = join(HITS, randomUUID());
  writeFileSync(path, json);
  renameSync(path, `${path}.json`);
}

/** The counters of this isolate, as JSON. The Worker gets this function's text, so it refers to nothing outside. */
export function readHits(): string {
  const files: Hits = Reflect.get(globalThis, "__coverage__") ?? {};
  return JSON.stringify(
    Object.fromEntries(Object.entries(files).map(([path, { s, f, b }]) => [path, { s, f, b }])),
  );
}
