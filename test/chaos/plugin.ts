import { definePlugin } from "nahida-sdk";
import * as z from "zod";

/** A call that ends later, once the server that it has given its handle to says so. */
export default definePlugin({
  id: "waiter",
  name: "Waiter",
  version: "1.0.0",
  permissions: { network: [{ config: "url" }], routes: ["waiter"], secrets: ["WAITER_SECRET"] },
  config: z.object({ url: z.string().optional() }),
  setup(bot) {
    bot.registerTool({
      name: "wait",
      description: "For tests.",
      input: z.object({ value: z.string() }),
      role: "guest",
      async run({ value }, { defer, fetch, config, signal }) {
        const body = JSON.stringify({ name: "wait", value, handle: await defer(3600) });
        await (await fetch(config.url, { method: "POST", body, signal })).text();
      },
    });
    bot.registerWebhook({
      path: "waiter",
      auth: { variable: "WAITER_SECRET" },
      handle: async (handle, { finishOperation }) => void (await finishOperation(handle, "It is done.")),
    });
  },
});
