import { definePlugin, type Finding } from "nahida-sdk";
import { registerQq } from "../channel.ts";
import { MEDIA_HOSTS } from "../config.ts";
import { echoOf, SOCKET } from "./client.ts";
import { configSchema } from "./config.ts";
import { receiveFrame } from "./events.ts";
import { protocol } from "./protocol.ts";

const SOCKET_CLOSED: Finding = {
  code: "socket_closed",
  level: "error",
  message: "The token is only in the settings, so the server cannot connect.",
  fix: "Set the variable ONEBOT_ACCESS_TOKEN.",
};

export default definePlugin({
  id: "onebot",
  name: "QQ through OneBot v11",
  builtIn: true,
  version: "1.0.0",
  permissions: { network: MEDIA_HOSTS, channels: ["onebot"], routes: [SOCKET] },
  config: configSchema,
  env: { accessToken: "ONEBOT_ACCESS_TOKEN" },
  setup(bot) {
    registerQq(bot, protocol, {
      isConfigured: (config) => config.accessToken !== undefined,
      check: async ({ hasSecret }) => (hasSecret ? [] : [SOCKET_CLOSED]),
    });
    bot.registerSocket({
      path: SOCKET,
      auth: {
        variable: "ONEBOT_ACCESS_TOKEN",
        query: "access_token",
      },
      answers: echoOf,
      handle: receiveFrame,
    });
  },
});
