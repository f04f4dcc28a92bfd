// Every Node process of a coverage run loads this. In the `nahida` command it swaps in the instrumented copies.
// It is JavaScript because some of those processes are Node 20.
import module from "node:module";
import { fileURLToPath } from "node:url";

const COMMAND = fileURLToPath(new URL("../run.mjs", import.meta.url));

if (process.argv[1] === COMMAND && process.features.typescript) {
  const { instrumented, readHits, saveHits } = await import("./files.ts");
  module.registerHooks({
    load(url, context, next) {
      const source = /^file:.*\.ts$/.test(url) && instrumented(fileURLToPath(url));
      return source ? { format: "module", source, shortCircuit: true } : next(url, context);
    },
  });
  process.on("exit", () => saveHits(readHits()));
}
