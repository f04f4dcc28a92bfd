import { definePlugin } from "nahida-sdk";
import { agentStop, agents, agentWait } from "./commands.ts";
import { registerSessionTools } from "./session-tools.ts";
import { registerAgentTools } from "./tools.ts";

export default definePlugin({
  id: "agents",
  name: "Sub-agents and other sessions",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["agents", "sessions"] },
  setup(bot) {
    registerAgentTools(bot);
    registerSessionTools(bot);
    for (const command of [agents, agentStop, agentWait]) bot.registerCommand(command);
  },
});
