import { startApi } from "../api/harness.ts";
import { testExamples } from "../sdk/examples.ts";
import { bundle, install } from "./installed/harness.ts";

testExamples("installed", async (variables, folders) => {
  const [bot, ...codes] = await Promise.all([startApi({ variables }), ...folders.map(bundle)]);
  for (const code of codes) await install(bot, code);
  return bot;
});
