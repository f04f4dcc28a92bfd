import { definePlugin } from "nahida-sdk";
import * as z from "zod";

const input = z
  .strictObject({
    action: z.enum(["status", "read", "change"]).default("status"),
    path: z.string().max(500).optional().describe("For read: a key such as agent.maxSteps. By default, all."),
    patch: z
      .record(z.string(), z.unknown())
      .default({})
      .describe('For change: a JSON merge patch, as {"agent":{"maxSteps":20}}. null undoes a saved key.'),
  })
  .refine(
    ({ action, patch }) => action !== "change" || Object.keys(patch).length > 0,
    "change needs a patch.",
  )
  // An owner who is shown a path would take the patch to apply under it.
  .refine(
    ({ action, path }) => action !== "change" || !path,
    "change takes no path: nest the keys in the patch.",
  );

export default definePlugin({
  id: "gateway",
  name: "Status and settings",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["settings"] },
  setup(bot) {
    bot.registerTool({
      name: "gateway",
      description:
        "Report this bot's status, or read or change its settings. An owner approves each change. " +
        "Secrets and addresses cannot be changed here, so never ask for a key.",
      input,
      rare: true,
      async needsApproval({ action, patch }, { settings }) {
        if (action !== "change") return false;
        await settings.check(patch);
        return true;
      },
      async run({ action, path, patch }, { settings }) {
        if (action === "status") return settings.status();
        if (action === "read") return settings.read(path);
        const { version } = await settings.change(patch);
        return `Saved as version ${version}. It holds from the next message.`;
      },
    });
  },
});
