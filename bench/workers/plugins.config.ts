import { defineConfig, definePlugin, type Plugin, secret } from "nahida-sdk";
import * as z from "zod";
import standard from "../../nahida.config.ts";

const COUNT = 50;

/** Two tools, a command, a config, a schedule and a listener. One in ten also looks at every message. */
function service(number: number): Plugin {
  const id = `service-${number}`;
  const host = `api.${id}.example`;
  return definePlugin({
    id,
    name: `Service ${number}`,
    version: "1.0.0",
    permissions: { network: [host], storage: true, events: ["tool.finished", "message.received"] },
    config: z.object({ apiKey: secret().optional(), pageSize: z.int().default(10) }),
    setup(bot) {
      bot.registerTool({
        name: `service${number}_search`,
        description: "Search the service's records by words. Gives each record's id, title and date.",
        input: z.object({ query: z.string().describe("The words to look for."), page: z.int().default(1) }),
        role: "guest",
        run: async ({ query }, { fetch }) =>
          (await fetch(`https://${host}/?q=${encodeURIComponent(query)}`)).json(),
      });
      bot.registerTool({
        name: `service${number}_save`,
        description: "Save a record of the service for later, under a title.",
        input: z.object({ id: z.string(), title: z.string().describe("What to call it.") }),
        role: "guest",
        run: ({ id, title }, { store }) => store.put(id, title),
      });
      bot.registerCommand({
        name: `service${number}`,
        description: "List the saved records",
        role: "guest",
        run: async (_, { store }) => (await store.list()).join("\n"),
      });
      bot.registerSchedule({ name: "tidy", when: "every 7d", run: (_, { store }) => store.delete("last") });
      bot.on("tool.finished", ({ tool, ms }, { log }) => log.debug("tool.seen", { tool, ms }));
      if (number % 10 > 0) return;
      bot.on("message.received", async ({ message }, { store }) => {
        if (message.text.includes(host)) await store.put("last", message.text);
      });
    },
  });
}

export default defineConfig({
  plugins: [...standard.plugins, ...Array.from({ length: COUNT }, (_, number) => service(number))],
});
