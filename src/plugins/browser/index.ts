import { definePlugin } from "nahida-sdk";
import { browserTool } from "./browser.ts";
import { canvasTool } from "./canvas.ts";

export default definePlugin({
  id: "browser",
  name: "Browser",
  version: "1.0.0",
  builtIn: true,
  permissions: { services: ["nodes", "session", "archive", "sending"] },
  setup(bot) {
    bot.registerTool(browserTool);
    bot.registerTool(canvasTool);
  },
});
