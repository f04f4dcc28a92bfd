// Builds what the package ships ready-made, since an installed one lacks the tools. npm runs this for `npm pack` and
// for an install from git, and also for an install in a clone, which has no use for it.
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { dirname, join, sep } from "node:path";
import { buildConsole } from "../src/cli/build-console.ts";
import { PACKED_SDK_FOLDER, packSdk } from "../src/cli/plugin/sdk-package.ts";
import { PACKAGE_ROOT } from "../src/cli/project.ts";

/** For installed.mjs. Blanks take the place of types, so a stack trace still points into the source. */
function stripSources(): void {
  const [source, target] = [join(PACKAGE_ROOT, "src"), join(PACKAGE_ROOT, "dist/stripped")];
  rmSync(target, { recursive: true, force: true });
  for (const path of globSync("**/*.ts", { cwd: source, exclude: ["console/**", "**/*.d.ts"] })) {
    const copy = join(target, path.replace(/ts$/, "js"));
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, stripTypeScriptTypes(readFileSync(join(source, path), "utf8")));
  }
}

const { npm_command: command = "", INIT_CWD: typedIn = "" } = process.env;

if (["pack", "publish"].includes(command) || !`${typedIn}${sep}`.startsWith(PACKAGE_ROOT + sep)) {
  stripSources();
  await buildConsole();
  rmSync(PACKED_SDK_FOLDER, { recursive: true, force: true });
  await packSdk(PACKED_SDK_FOLDER);
}
