import { defineConfig, definePlugin } from "nahida-sdk";
import * as z from "zod";
import standard from "../../nahida.config.ts";

/** Runs `true` on each node in turn as `exec` does, with a check and then a call, and reports the times. */
const stopwatch = definePlugin({
  id: "stopwatch",
  name: "Stopwatch",
  version: "1.0.0",
  permissions: { services: ["nodes"] },
  setup(bot) {
    bot.registerTool({
      name: "stopwatch",
      description: "Times calls.",
      input: z.object({ names: z.array(z.string()) }),
      async run({ names }, { nodes, callId }) {
        const times: number[] = [];
        for (const [index, node] of names.entries()) {
          const request = { node, capability: "exec", input: { argv: ["true"] } };
          const start = performance.now();
          if (await nodes.needsApproval(request)) throw new Error("The node asks for approval.");
          const { text } = await nodes.call({ ...request, id: `${callId}:${index}`, timeoutSeconds: 30 });
          times.push(performance.now() - start);
          if (text !== "Exit code 0.") throw new Error(text);
        }
        return times.join(" ");
      },
    });
  },
});

export default defineConfig({ plugins: [...standard.plugins, stopwatch] });
