import { definePlugin } from "nahida-sdk";
import * as z from "zod";
import { MAX_CODE_CHARS } from "./limits.ts";
import { PYTHON_SECONDS, pythonRequest } from "./python.ts";

export default definePlugin({
  id: "code",
  name: "Code execution",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["nodes"] },
  setup(bot) {
    bot.registerTool({
      name: "code_execution",
      description:
        "Run JavaScript to calculate or to process text. Returns console.log output and the last expression's " +
        "value. Top-level await works. No network, files, timers, imports or Intl; about 2 s; nothing is kept. " +
        "An owner can also run Python, on one of their machines, which returns what it prints.",
      input: z.object({
        code: z.string().min(1).max(MAX_CODE_CHARS),
        language: z.enum(["javascript", "python"]).default("javascript"),
        node: z.string().optional().describe("Which machine, for Python. Not needed if there is one."),
      }),
      role: "member",
      retrySafe: true,
      rare: true,
      queue: "code",
      timeoutSeconds: PYTHON_SECONDS + 60,
      needsApproval: (given, context) =>
        given.language === "python" && context.nodes.needsApproval(pythonRequest(given, context)),
      async run(given, context) {
        if (given.language === "python") {
          const call = {
            ...pythonRequest(given, context),
            id: context.callId,
            timeoutSeconds: PYTHON_SECONDS,
          };
          return (await context.nodes.call(call)).text;
        }
        const { evaluate } = await import("./evaluate.ts");
        return evaluate(given.code);
      },
    });
  },
});
