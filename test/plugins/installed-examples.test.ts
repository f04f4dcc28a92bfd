import { startApi } from "../api/harness.ts";
import { testExamples } from "../sdk/examples.ts";
import { bundle, install } from "./installed/harness.ts";

testExamples("installed", async (folder, variables) => {
  const [bot, code] = await Promise.all([startApi({ variables }), bundle(folder)]);
  await install(bot, code);
  return bot;
});
