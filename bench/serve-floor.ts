// Runs the floor as `nahida start` runs the bot: a Node process with workerd under it.
import { flushCompileCache } from "node:module";
import { join } from "node:path";
import { buildOnce } from "../src/cli/build.ts";
import { projectAt } from "../src/cli/project.ts";
import { startRuntime } from "../src/cli/runtime.ts";
import { givenVariables } from "../src/cli/variables.ts";
import { guardWorkerd } from "../src/cli/workerd-guard.ts";
import { FLOOR_BINDINGS } from "./floor-bindings.ts";

const project = projectAt(process.cwd());
process.once("disconnect", () => process.exit());
guardWorkerd();
const { url } = await startRuntime({
  bundle: await buildOnce({ ...project, entry: join(import.meta.dirname, "workers/floor.ts") }),
  wrangler: FLOOR_BINDINGS,
  dataDir: process.argv[2] ?? ".data",
  port: 0,
  variables: givenVariables(project.variablesFile),
});
console.log(`The floor is running at ${url} (Ctrl+C stops it)`);
flushCompileCache();
