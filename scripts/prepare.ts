// Builds what the package ships ready-made, since an installed one lacks the tools. npm runs this for `npm pack` and
// for an install from git, and also for an install in a clone, which has no use for it.
import { rmSync } from "node:fs";
import { sep } from "node:path";
import { buildConsole } from "../src/cli/build-console.ts";
import { PACKED_SDK_FOLDER, packSdk } from "../src/cli/plugin/sdk-package.ts";
import { PACKAGE_ROOT } from "../src/cli/project.ts";

const { npm_command: command = "", INIT_CWD: typedIn = "" } = process.env;

if (["pack", "publish"].includes(command) || !`${typedIn}${sep}`.startsWith(PACKAGE_ROOT + sep)) {
  await buildConsole();
  rmSync(PACKED_SDK_FOLDER, { recursive: true, force: true });
  await packSdk(PACKED_SDK_FOLDER);
}
