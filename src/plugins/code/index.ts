import { definePlugin } from "nahida-sdk";
import * as z from "zod";
import { MAX_CODE_CHARS } from "./limits.ts";

export default definePlugin({
  id: "code",
  name: "JavaScript sandbox",
  version: "1.0.0",
  setup(bot) {
    bot.registerTool({
      name: "code_execution",
      description:
        "Run JavaScript to calculate or to process text. Returns console.log output and the last expression's " +
        "value. Top-level await works. No network, files, timers, imports or Intl; about 2 s; nothing is kept.",
      input: z.object({ code: z.string().min(1).max(MAX_CODE_CHARS) }),
      role: "member",
      retrySafe: true,
      rare: true,
      queue: "code",
      async run({ code }) {
        const { evaluate } = await import("./evaluate.ts");
        return evaluate(code);
      },
    });
  },
});
