import { definePlugin } from "nahida-sdk";
import * as z from "zod";

export default definePlugin({
  id: "message",
  name: "Messages to other chats",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["sending"] },
  setup(bot) {
    bot.registerTool({
      name: "message",
      description: "Send a message to another chat, on any channel. For this chat, just answer.",
      input: z.object({
        to: z
          .string()
          .trim()
          .max(200)
          .describe("A person's identity or a chat's session id, as whoami shows them."),
        text: z.string().trim().min(1).max(20_000),
      }),
      rare: true,
      queue: "message",
      needsApproval: (_, { sending }) => sending.elsewhereNeedsApproval(),
      async run({ to, text }, { sending }) {
        await sending.sendElsewhere(to, text);
        return `It is in the outbox of ${to}.`;
      },
    });
  },
});
