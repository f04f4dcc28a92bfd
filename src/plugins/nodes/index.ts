import { definePlugin } from "nahida-sdk";
import { nodesCommand } from "./command.ts";
import { config } from "./config.ts";
import { execTool } from "./exec.ts";
import { nodesTool } from "./tool.ts";

export default definePlugin({
  id: "nodes",
  name: "Home nodes",
  version: "1.0.0",
  permissions: { services: ["nodes"] },
  config,
  setup(bot) {
    bot.registerTool(execTool);
    bot.registerTool(nodesTool);
    bot.registerCommand(nodesCommand);
  },
});
