import { definePlugin } from "nahida-sdk";
import { account } from "./account.ts";
import { isAdmin } from "./admins.ts";
import { callApi } from "./api.ts";
import { check } from "./check.ts";
import { configSchema } from "./config.ts";
import { download } from "./download.ts";
import { ALLOWED_UPDATES, receiveWebhook } from "./inbound.ts";
import { setMenu } from "./menu.ts";
import { poll } from "./poll.ts";
import { previews } from "./previews.ts";
import { bundles } from "./rich/bundles.ts";
import { pace, send, typing } from "./send.ts";
import { sendFile } from "./upload.ts";

export default definePlugin({
  id: "telegram",
  name: "Telegram",
  builtIn: true,
  version: "1.0.0",
  permissions: {
    network: [{ config: "apiRoot" }],
    channels: ["telegram"],
    routes: ["telegram"],
    secrets: ["TELEGRAM_WEBHOOK_SECRET"],
  },
  config: configSchema,
  env: { botToken: "TELEGRAM_BOT_TOKEN", apiRoot: "TELEGRAM_API_ROOT" },
  setup(bot) {
    bot.registerChannel({
      id: "telegram",
      // Telegram ignores entities past about 100, and adds its own for bare URLs, tags and mentions.
      limits: { length: 4096, spans: 80 },
      isConfigured: (config) => config.botToken !== undefined,
      privateChat: (senderId) => ({ channel: "telegram", id: senderId, kind: "private" }),
      pace,
      send,
      sendFile,
      bundles,
      previews,
      typing,
      download,
      isAdmin,
      setMenu,
      account,
      check,
      poll,
      async registerWebhook({ url, secret }, context) {
        await callApi(context, (api) =>
          api.setWebhook({ url, secret_token: secret, allowed_updates: ALLOWED_UPDATES }),
        );
      },
    });
    bot.registerWebhook({
      path: "telegram",
      auth: {
        variable: "TELEGRAM_WEBHOOK_SECRET",
        header: "X-Telegram-Bot-Api-Secret-Token",
      },
      handle: receiveWebhook,
    });
  },
});
