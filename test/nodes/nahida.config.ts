import { defineConfig, definePlugin } from "nahida-sdk";
import * as z from "zod";
import standard from "../../nahida.config.ts";

/** Sends `size` bytes to the capability `mirror`, and checks those that come back. */
const bulk = definePlugin({
  id: "bulk",
  name: "Bulk",
  version: "1.0.0",
  permissions: { services: ["nodes"] },
  setup(bot) {
    bot.registerTool({
      name: "bulk",
      description: "Moves bytes.",
      input: z.object({ size: z.number() }),
      async run({ size }, { nodes, callId }) {
        const sent = new Uint8Array(size).map((_, index) => index % 251);
        const call = { capability: "mirror", input: {}, id: callId, timeoutSeconds: 30 };
        const { text, data, body } = await nodes.call({ ...call, body: new Blob([sent]).stream() });
        const bytes = await new Response(body).bytes();
        const isSame = bytes.length === size && bytes.every((byte, index) => byte === sent[index]);
        return `${text} ${data.size} ${isSame ? "intact" : "damaged"}`;
      },
    });
  },
});

export default defineConfig({ plugins: [...standard.plugins, bulk] });
