import { definePlugin, InputError } from "nahida-sdk";
import * as z from "zod";

const path = z.string().describe("Such as notes/trip.md.");

export default definePlugin({
  id: "workspace",
  name: "Workspace",
  version: "1.0.0",
  permissions: { services: ["workspace"] },
  setup(bot) {
    bot.registerTool({
      name: "workspace_read",
      description: "Read a text file from this chat's workspace. Every chat can read the folder shared/.",
      input: z.object({ path }),
      role: "guest",
      retrySafe: true,
      queue: "workspace",
      async run({ path }, { workspace }) {
        const content = await workspace.read(path);
        if (content === undefined) throw new InputError(`There is no file ${path}.`);
        return content || "The file is empty.";
      },
    });
    bot.registerTool({
      name: "workspace_write",
      description: "Create a text file in this chat's workspace, or replace all of it.",
      input: z.object({ path, content: z.string() }),
      role: "guest",
      retrySafe: true,
      queue: "workspace",
      needsApproval: ({ path }, { workspace }) => workspace.writeNeedsApproval(path),
      async run({ path, content }, { workspace }) {
        await workspace.write(path, content);
        return `Wrote ${path}.`;
      },
    });
  },
});
