// Runs around `npm pack -w nahida-sdk` and `npm publish -w nahida-sdk`. npm has no way to publish other exports
// than those in package.json, so the released manifest stands in for the workspace's until the tarball is made.
import { copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildSdk, SDK_SOURCE } from "../src/cli/plugin/sdk-package.ts";

const MANIFEST = join(SDK_SOURCE, "package.json");
const SAVED = join(SDK_SOURCE, "package.json.orig");

// This also repairs what an interrupted pack has left.
if (existsSync(SAVED)) renameSync(SAVED, MANIFEST);
for (const made of ["dist", "LICENSE"]) rmSync(join(SDK_SOURCE, made), { recursive: true, force: true });

if (process.argv[2] === "before") {
  copyFileSync(MANIFEST, SAVED);
  await buildSdk(SDK_SOURCE);
}
