import { definePlugin } from "nahida-sdk";
import * as z from "zod";

export default definePlugin({
  id: "archive",
  name: "Clipped texts and earlier images",
  version: "1.0.0",
  permissions: { services: ["archive"] },
  setup(bot) {
    bot.registerTool({
      name: "result_read",
      description: "Read on in a text that was clipped. The note in the text gives its id.",
      input: z.object({ id: z.string(), offset: z.int().min(0).default(0).describe("In characters.") }),
      role: "guest",
      retrySafe: true,
      rare: true,
      async run({ id, offset }, { archive }) {
        const { text, length, next } = await archive.readText(id, offset);
        return `${text}\n(${next === undefined ? "The end" : `Next offset: ${next}`} of ${length} characters.)`;
      },
    });
    bot.registerTool({
      name: "image_understand",
      description: "Ask about an image in this chat that is not attached. Its note gives its id.",
      input: z.object({ id: z.string(), question: z.string().min(1).max(2000).optional() }),
      role: "guest",
      retrySafe: true,
      rare: true,
      untrusted: true,
      timeoutSeconds: 180,
      run: ({ id, question }, { archive }) => archive.describeImage(id, question),
    });
  },
});
