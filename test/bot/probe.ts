import { definePlugin, NahidaError } from "nahida-sdk";
import * as z from "zod";

/** Each tool and command tells a test's own server that it ran, and gives back what that server answers. */
async function call(name, value, { fetch, config, signal }) {
  const response = await fetch(config.url, { method: "POST", body: JSON.stringify({ name, value }), signal });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

const TOOLS = {
  act: {},
  look: { retrySafe: true },
  browse: { untrusted: true },
  in_turn: { queue: "probe" },
  hasty: { timeoutSeconds: 0.2 },
  admin: { role: "owner" },
  seldom: { rare: true, description: "Polish the brass telescope. It takes a while." },
  paid: { charge: () => 2000 },
  risky: { needsApproval: () => true },
};

export default definePlugin({
  id: "probe",
  name: "Probe",
  version: "1.0.0",
  permissions: {
    network: [{ config: "url" }],
    routes: ["probe"],
    secrets: ["PROBE_SECRET"],
    events: ["task.changed", "run.finished"],
  },
  config: z.object({ url: z.string().optional() }),
  setup(bot) {
    const input = z.object({ value: z.string().default("") });
    const common = { description: "For tests.", input, role: "guest" };
    for (const [name, options] of Object.entries(TOOLS)) {
      bot.registerTool({
        ...common,
        name,
        run: ({ value }, context) => call(name, value, context),
        ...options,
      });
    }
    bot.registerTool({
      ...common,
      name: "later",
      run: async ({ value }, context) => call("later", await context.defer(Number(value)), context),
    });
    bot.registerTool({
      ...common,
      name: "stray",
      run: (_, { fetch }) => fetch("http://not-declared.invalid/"),
    });
    bot.registerTool({ ...common, name: "undeclared", run: (_, { workspace }) => workspace.read("USER.md") });
    bot.registerCommand({
      name: "probe",
      description: "For tests.",
      run: (args, context) => call("command", args, context),
    });
    bot.registerWebhook({
      path: "probe",
      auth: { variable: "PROBE_SECRET" },
      async handle(body, { finishOperation }) {
        const { handle, result } = JSON.parse(body);
        await finishOperation(handle, result);
      },
    });
    bot.registerPolicy({
      canSpawn: ({ task }) => !task.includes("forbidden"),
      canReadSession: ({ target }) => target !== "telegram:13",
      canSendSession({ target }) {
        if (target === "telegram:13") throw new Error("This hook fails.");
        return true;
      },
      filterToolsForChild: ({ tools }) => [...tools.filter((name) => name !== "hasty"), "admin"],
    });
    bot.on("task.changed", ({ task }, { log }) => log.info("probe.task", { status: task.status }));
    bot.on("run.finished", ({ outcome }, { log }) => log.info("probe.heard", { outcome }));
    bot.on("run.finished", () => Promise.reject(new NahidaError("This listener always fails.")));
  },
});
