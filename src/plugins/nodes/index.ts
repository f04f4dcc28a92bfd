import { definePlugin } from "nahida-sdk";
import { nodesCommand } from "./command.ts";
import { config } from "./config.ts";
import { execTool } from "./exec.ts";
import { filesTool } from "./files.ts";
import { nodesTool } from "./tool.ts";

export default definePlugin({
  id: "nodes",
  name: "Home nodes",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["nodes", "workspace", "archive", "sending"] },
  config,
  setup(bot) {
    bot.registerTool(execTool);
    bot.registerTool(filesTool);
    bot.registerTool(nodesTool);
    bot.registerCommand(nodesCommand);
  },
});
