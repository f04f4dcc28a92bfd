import { definePlugin } from "nahida-sdk";
import { memoryCommand } from "./command.ts";
import { registerTools } from "./tools.ts";

export default definePlugin({
  id: "memory",
  name: "Memory",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["memory"] },
  setup(bot) {
    registerTools(bot);
    bot.registerCommand(memoryCommand);
  },
});
