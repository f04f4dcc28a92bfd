import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { NahidaError } from "../sdk/errors.ts";
import { fileState, replaceFile, replaceFiles } from "./build.ts";
import { IS_CLONE, PACKAGE_ROOT } from "./project.ts";

/** What wrangler.toml names as static assets, relative to a bot's folder. */
const ASSETS = "dist/assets";
export const CONSOLE_FOLDER = join(PACKAGE_ROOT, ASSETS, "console");
const RECORD = join(PACKAGE_ROOT, "dist/console.json");
/** It stands for the libraries' files. */
const LOCKFILE = join(PACKAGE_ROOT, "package-lock.json");
/** Every file but those that a build is still writing. */
const NO_DRAFT = /(?<!\.tmp)$/;

function isCurrent(): boolean {
  try {
    const states: Record<string, string> = JSON.parse(readFileSync(RECORD, "utf8"));
    return Object.entries(states).every(([path, state]) => fileState(path) === state);
  } catch {
    return false;
  }
}

/**
 * Bundles the console, unless nothing has changed, and says whether it did. An installed package ships it
 * built, in dist/assets, and lacks the libraries to build it again.
 */
export async function buildConsole(): Promise<boolean> {
  if (!IS_CLONE || isCurrent()) return false;
  const buildStart = Date.now() + 1;
  const esbuild = await import("esbuild");
  const { outputFiles, metafile } = await esbuild
    .build({
      absWorkingDir: PACKAGE_ROOT,
      entryPoints: ["src/console/main.tsx", "src/console/logo.svg"],
      outdir: CONSOLE_FOLDER,
      write: false,
      metafile: true,
      bundle: true,
      splitting: true,
      minify: true,
      format: "esm",
      target: "es2022",
      charset: "utf8",
      loader: { ".svg": "copy" },
      logLevel: "silent",
    })
    .catch((cause: Error) => {
      throw new NahidaError(cause.message, { cause });
    })
    .finally(() => esbuild.stop());

  const files = Object.fromEntries(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  replaceFiles(CONSOLE_FOLDER, files, NO_DRAFT);
  const sources = Object.keys(metafile.inputs).filter((path) => path.startsWith("src/"));
  const inputs = [...sources.map((path) => resolve(PACKAGE_ROOT, path)), LOCKFILE, import.meta.filename];
  const states = [
    ...inputs.map((path) => [path, fileState(path, buildStart)]),
    ...outputFiles.map(({ path }) => [path, fileState(path)]),
  ];
  replaceFile(RECORD, JSON.stringify(Object.fromEntries(states)));
  return true;
}

/** Puts the console where the wrangler.toml in `folder` looks for it. */
export async function placeConsole(folder: string): Promise<void> {
  await buildConsole();
  const target = resolve(folder, ASSETS, "console");
  if (target === CONSOLE_FOLDER) return;
  const names = readdirSync(CONSOLE_FOLDER).filter((name) => NO_DRAFT.test(name));
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(CONSOLE_FOLDER, name))]));
  replaceFiles(target, files, NO_DRAFT);
}
