import { definePlugin } from "nahida-sdk";
import { registerQq } from "../channel.ts";
import { MEDIA_HOSTS } from "../config.ts";
import { bearerToken } from "../protocol.ts";
import { echoOf, SOCKET } from "./client.ts";
import { configSchema } from "./config.ts";
import { receiveFrame } from "./events.ts";
import { protocol } from "./protocol.ts";

export default definePlugin({
  id: "onebot",
  name: "QQ through OneBot v11",
  version: "1.0.0",
  permissions: { network: MEDIA_HOSTS },
  config: configSchema,
  env: { accessToken: "ONEBOT_ACCESS_TOKEN" },
  setup(bot) {
    registerQq(bot, protocol, { isConfigured: (config) => config.accessToken !== undefined });
    bot.registerSocket({
      path: SOCKET,
      auth: {
        variable: "ONEBOT_ACCESS_TOKEN",
        presented: (request) => new URL(request.url).searchParams.get("access_token") ?? bearerToken(request),
      },
      answers: echoOf,
      handle: receiveFrame,
    });
  },
});
