import { defineConfig, definePlugin, explain } from "nahida-sdk";
import * as z from "zod";
import standard from "../../nahida.config.ts";

/** Makes a request as it is told to, and reports what came back. */
const caller = definePlugin({
  id: "caller",
  name: "Caller",
  version: "1.0.0",
  permissions: { network: ["*.node.invalid"] },
  setup(bot) {
    bot.registerTool({
      name: "request",
      description: "Makes a request.",
      input: z.object({
        url: z.string(),
        size: z.number().optional(),
        headers: z.record(z.string(), z.string()).optional(),
      }),
      async run({ url, size, headers }, { fetch, signal }) {
        const body = size === undefined ? undefined : "x".repeat(size);
        try {
          const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, signal });
          const text = await response.text();
          return `${response.status} ${body && text === body ? "intact" : text}`;
        } catch (error) {
          return `${error.mayHaveArrived ? "doubt" : "unsent"}: ${explain(error)}`;
        }
      },
    });
  },
});

export default defineConfig({ plugins: [...standard.plugins, caller] });
