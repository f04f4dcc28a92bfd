import { mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** No shell reads node.yaml or a call, so nothing else would expand the `~`. */
export function withHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

/** Where a program runs: `given`, from the folder that node.yaml sets, or else from work/ in the node's own. */
export function workingFolder(home: string, set: string | undefined, given = "."): string {
  const base = set === undefined ? join(home, "work") : resolve(home, withHome(set));
  if (set === undefined) mkdirSync(base, { recursive: true });
  const folder = resolve(base, withHome(given));
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new Error(`There is no folder ${folder}.`);
}
