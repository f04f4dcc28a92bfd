import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** The folder of the nahida-bot package. In a clone it is also the project. */
export const PACKAGE_ROOT = resolve(import.meta.dirname, "../..");

/** npm leaves the lockfile out of a package. */
export const IS_CLONE = existsSync(join(PACKAGE_ROOT, "package-lock.json"));

export const VERSION: string = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version;

export const DEFAULT_PORT = 8787;
export const DEFAULT_DATA = ".data";

/** The files that make one bot. Only `config` and `wranglerFile` have to exist. */
export interface Project {
  config: string;
  settingsFile: string;
  wranglerFile: string;
  variablesFile: string;
  outDir: string;
}

export function projectAt(folder: string): Project {
  return {
    config: resolve(folder, "nahida.config.ts"),
    settingsFile: resolve(folder, "nahida.yaml"),
    wranglerFile: resolve(folder, "wrangler.toml"),
    variablesFile: resolve(folder, ".dev.vars"),
    outDir: resolve(folder, "dist/worker"),
  };
}
