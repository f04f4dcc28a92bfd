import { realpathSync } from "node:fs";
import { delimiter, dirname, join, sep } from "node:path";
import { PACKAGE_ROOT } from "./project.ts";

/** The `nahida` command's file. */
export const OWN_SCRIPT = join(PACKAGE_ROOT, "scripts/run.mjs");

function isOurs(path: string): boolean {
  try {
    return realpathSync(path) === OWN_SCRIPT;
  } catch {
    return false;
  }
}

/** How a person runs this copy of `nahida` in a folder. Where it is not installed, npx would fetch another. */
export function commandIn(folder: string): string {
  for (let at = folder; at !== dirname(at); at = dirname(at)) {
    if (isOurs(join(at, "node_modules/nahida-bot/scripts/run.mjs"))) return "npx nahida";
  }
  // npx and npm scripts add folders to the path for one command only.
  const lasting = process.env.PATH?.split(delimiter).filter((bin) => !bin.includes(`node_modules${sep}.bin`));
  const isGlobal = lasting?.some(
    (bin) => isOurs(join(bin, "nahida")) || isOurs(join(bin, "node_modules/nahida-bot/scripts/run.mjs")),
  );
  return isGlobal ? "nahida" : `node "${OWN_SCRIPT}"`;
}
