import { definePlugin } from "nahida-sdk";
import { cronCommand } from "./command.ts";
import { registerTools } from "./tools.ts";

export default definePlugin({
  id: "cron",
  name: "Reminders and scheduled jobs",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["jobs"] },
  setup(bot) {
    registerTools(bot);
    bot.registerCommand(cronCommand);
  },
});
