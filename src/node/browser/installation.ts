import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import type { BrowserType } from "playwright-core";
import { findProgram } from "../processes.ts";

/** As in package.json, which the served node does not hold. */
const PLAYWRIGHT = "playwright-core@1.66.1";

const ON_PATH = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];

function usualPlaces(): string[] {
  const { PROGRAMFILES, "PROGRAMFILES(X86)": x86, LOCALAPPDATA } = process.env;
  const windows = [PROGRAMFILES, x86, LOCALAPPDATA].flatMap((root) =>
    ["Chromium/Application/chrome", "Google/Chrome/Application/chrome", "Microsoft/Edge/Application/msedge"]
      .map((program) => (root ? join(root, program) : ""))
      .filter(Boolean),
  );
  const mac = ["/Applications", join(homedir(), "Applications")].flatMap((root) =>
    ["Chromium", "Google Chrome", "Microsoft Edge"].map((app) => `${root}/${app}.app/Contents/MacOS/${app}`),
  );
  return [...windows, ...mac, "/usr/bin/chromium", "/snap/bin/chromium", "/opt/google/chrome/chrome"];
}

export function findChromium(given: string | undefined, home: string): string {
  for (const name of given ? [given] : [...ON_PATH, ...usualPlaces()]) {
    try {
      return findProgram(name, home);
    } catch {
      // The next place may have it.
    }
  }
  throw new Error(
    given
      ? `node.yaml gives ${given} as chromium, and there is no such program.`
      : "Chromium, Chrome and Edge were not found. Install one, or give its path as chromium in node.yaml.",
  );
}

/** From the node's folder, or from the clone of the bot that the node runs in. */
export function loadPlaywright(home: string): BrowserType {
  const load = createRequire(import.meta.url);
  // Node remembers a package that it has looked for in vain, and would miss it once it is installed.
  const folder = [join(home, "node_modules"), ...(load.resolve.paths("playwright-core") ?? [])]
    .map((modules) => join(modules, "playwright-core"))
    .find((place) => existsSync(join(place, "package.json")));
  if (folder) return load(folder).chromium;
  throw new Error(`It needs playwright-core. Run this there: npm install --prefix "${home}" ${PLAYWRIGHT}`);
}
