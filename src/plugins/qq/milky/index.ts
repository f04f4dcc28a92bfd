import { definePlugin, InputError } from "nahida-sdk";
import * as z from "zod";
import { registerQq } from "../channel.ts";
import { MEDIA_HOSTS } from "../config.ts";
import { opaqueId } from "../segments.ts";
import { check } from "./check.ts";
import { configSchema } from "./config.ts";
import { backfill, receiveEvent } from "./events.ts";
import { addressOf, protocol } from "./protocol.ts";

export default definePlugin({
  id: "milky",
  name: "QQ through Milky",
  builtIn: true,
  version: "1.0.0",
  permissions: {
    network: [{ config: "baseUrl" }, ...MEDIA_HOSTS],
    channels: ["milky"],
    routes: ["milky"],
    secrets: ["MILKY_WEBHOOK_TOKEN"],
  },
  config: configSchema,
  env: { baseUrl: "MILKY_BASE_URL", accessToken: "MILKY_ACCESS_TOKEN" },
  setup(bot) {
    registerQq(bot, protocol, { isConfigured: (config) => config.baseUrl !== undefined, backfill, check });
    bot.registerWebhook({
      path: "milky",
      auth: {
        variable: "MILKY_WEBHOOK_TOKEN",
        // Lagrange.Milky sends no header. Others may send their API's token in it, so the address comes first.
        query: "token",
      },
      handle: receiveEvent,
    });
    bot.registerTool({
      name: "milky_get_resource_temp_url",
      description: "Get a temporary address for a QQ image, voice message or video, by its resource_id.",
      input: z.object({ resource_id: opaqueId }),
      channels: ["milky"],
      rare: true,
      retrySafe: true,
      async run({ resource_id }, context) {
        const url = await addressOf({ resource_id }, context);
        if (!url) throw new InputError("Milky has no address for this resource.");
        return { resource_id, url, expires_hint: "It expires without notice. Ask again for each use." };
      },
    });
  },
});
