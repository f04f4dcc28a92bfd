import { hash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { SettingsError } from "../sdk/errors.ts";
import type { Sources } from "./bundler.ts";
import { PACKAGE_ROOT } from "./project.ts";

export const MAIN_MODULE = "index.js";
const RECORD = "build.json";

/** Files that shape the bundle without being in it. */
const TOOL_FILES = [
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "tsconfig.base.json",
  "src/cli/build.ts",
  "src/cli/bundler.ts",
  "src/cli/settings-file.ts",
].map((path) => join(PACKAGE_ROOT, path));

export interface BuildOptions {
  /** The path of nahida.config.ts. */
  config: string;
  /** The path of nahida.yaml, which need not exist. */
  settingsFile?: string;
  /** Belongs to the build, which removes any other .js or .wasm file from it. */
  outDir: string;
  /** The Worker's main module. Defaults to the bot. */
  entry?: string;
  /** For profiling: keeps the layout, and the comments that name each source file. */
  readable?: boolean;
}

export interface Bundle {
  /** Source text by file name. It is held in memory so that a later build cannot change a running bot. */
  modules: Record<string, string>;
  /** WebAssembly modules by file name. */
  wasm: Record<string, Uint8Array>;
  /** nahida.yaml, as JSON text. */
  settings: string;
  /** The variables that nahida.yaml or a plugin names. */
  variables: string[];
  /** False if nothing had changed since the last build. */
  rebuilt: boolean;
}

interface BuildRecord {
  sources: Sources;
  /** The state of each file that was read. */
  inputs: Record<string, string>;
  /** The digest of each module. */
  outputs: Record<string, string>;
  settings: string;
  variables: string[];
}

export function fileState(path: string, buildStart = Number.POSITIVE_INFINITY): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return "absent";
  const savedDuringBuild = stats.mtimeMs > buildStart && stats.mtimeMs < Date.now() + 1;
  return savedDuringBuild ? "unknown" : `${stats.size} ${stats.mtimeMs}`;
}

function lastBuild(sources: Sources, outDir: string): Bundle | undefined {
  try {
    const record: BuildRecord = JSON.parse(readFileSync(join(outDir, RECORD), "utf8"));
    if (JSON.stringify(record.sources) !== JSON.stringify(sources)) return undefined;
    if (Object.entries(record.inputs).some(([path, state]) => fileState(path) !== state)) return undefined;
    const modules: Record<string, string> = {};
    const wasm: Record<string, Uint8Array> = {};
    for (const [name, digest] of Object.entries(record.outputs)) {
      const bytes = readFileSync(join(outDir, name));
      if (hash("sha256", bytes) !== digest) return undefined;
      if (name.endsWith(".wasm")) wasm[name] = bytes;
      else modules[name] = bytes.toString();
    }
    return { modules, wasm, settings: record.settings, variables: record.variables, rebuilt: false };
  } catch {
    // Missing, damaged or half replaced by another build: building again is always right.
    return undefined;
  }
}

export function replaceFile(path: string, contents: string | Uint8Array): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  writeFileSync(draft, contents);
  renameSync(draft, path);
}

/** Writes the files, and then removes the others that `isOwn` matches. It may run beside another call. */
export function replaceFiles(
  folder: string,
  files: Record<string, string | Uint8Array>,
  isOwn: RegExp,
): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, data] of Object.entries(files)) replaceFile(join(folder, name), data);
  for (const name of readdirSync(folder)) {
    if (isOwn.test(name) && !(name in files)) rmSync(join(folder, name), { force: true });
  }
}

/** Bundles the Worker into `outDir`, unless nothing has changed. Builds may run side by side. */
export async function buildWorker(options: BuildOptions): Promise<Bundle> {
  const { outDir } = options;
  const sources: Sources = {
    entry: resolve(options.entry ?? join(PACKAGE_ROOT, "src/worker/index.ts")),
    config: resolve(options.config),
    settingsFile: options.settingsFile && resolve(options.settingsFile),
    readable: options.readable,
  };
  const misnamed = sources.settingsFile?.replace(/\.yaml$/, ".yml");
  if (misnamed && misnamed !== sources.settingsFile && existsSync(misnamed)) {
    throw new SettingsError(`${misnamed} would be ignored.`, { fix: `Name it ${sources.settingsFile}.` });
  }
  const last = lastBuild(sources, outDir);
  if (last) return last;
  if (!existsSync(sources.config)) {
    throw new SettingsError(`There is no ${sources.config}.`, { fix: "Run this in the bot's folder." });
  }

  const buildStart = Date.now() + 1;
  // Loaded here because most starts have nothing to build.
  const { compile } = await import("./bundler.ts");
  const { modules, wasm, settings, variables, inputs } = await compile(sources);
  const files = { ...modules, ...wasm };
  const watched = [...inputs, ...TOOL_FILES, ...(sources.settingsFile ? [sources.settingsFile] : [])];
  const record: BuildRecord = {
    sources,
    inputs: Object.fromEntries(watched.map((path) => [path, fileState(path, buildStart)])),
    outputs: Object.fromEntries(Object.entries(files).map(([name, data]) => [name, hash("sha256", data)])),
    settings,
    variables,
  };

  // Wrangler uploads every .js and .wasm file that it finds here.
  replaceFiles(outDir, files, /\.(js|wasm)$/);
  replaceFile(join(outDir, RECORD), JSON.stringify(record));
  return { modules, wasm, settings, variables, rebuilt: true };
}

/** For a process that stays long after its one build: ends esbuild's helper, which would keep its memory. */
export async function buildOnce(options: BuildOptions): Promise<Bundle> {
  const bundle = await buildWorker(options);
  if (bundle.rebuilt) await (await import("esbuild")).stop();
  return bundle;
}
