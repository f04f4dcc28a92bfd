import { mergeConfig } from "vitest/config";
import base from "../../vitest.config.ts";
import { instrumented } from "./files.ts";

export default mergeConfig(base, {
  plugins: [{ name: "instrumented", enforce: "pre", load: instrumented }],
  // Instrumented code takes longer to build and to run.
  test: { setupFiles: ["scripts/coverage/setup.ts"], testTimeout: 90_000, hookTimeout: 120_000 },
});
