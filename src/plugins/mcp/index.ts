import { definePlugin, SettingsError } from "nahida-sdk";
import { mcpCommand } from "./command.ts";
import { type Config, config, type ServerConfig } from "./config.ts";
import { listedTools, resultText } from "./mapping.ts";
import { callOnNode, listOnNode, requestOf } from "./node.ts";

function serverOf({ servers }: Config, name: string): ServerConfig {
  const server = servers[name];
  if (!server) throw new SettingsError(`There is no MCP server ${name}.`);
  return server;
}

export default definePlugin({
  id: "mcp",
  name: "MCP servers",
  builtIn: true,
  version: "1.0.0",
  permissions: { network: [{ config: "servers.*.url" }], services: ["sending", "archive", "nodes"] },
  config,
  setup(bot) {
    const lists = bot.registerToolSource({
      id: "mcp",
      servers: ({ servers }) =>
        Object.entries(servers)
          .filter(([, { enabled }]) => enabled)
          .map(([name, server]) => ({
            name,
            identity: JSON.stringify([server.node ?? server.url, Object.entries(server.headers).sort()]),
            description: server.description,
            only: server.tools,
            role: server.role,
            requireApproval: server.requireApproval,
            timeoutSeconds: server.timeoutSeconds,
            refreshMinutes: server.refreshMinutes,
          })),
      async list(server, context) {
        const { node } = serverOf(context.config, server);
        if (node) return listedTools((await listOnNode(node, server, context)).tools);
        const { withClient } = await import("./http.ts");
        const { tools } = await withClient(serverOf(context.config, server), context, (client, options) =>
          client.listTools(undefined, options),
        );
        return listedTools(tools);
      },
      needsApproval(call, { config, nodes }) {
        const { node } = serverOf(config, call.server);
        return node !== undefined && nodes.needsApproval(requestOf(node, call));
      },
      async call(call, context) {
        const { server, tool, input } = call;
        const { name, parameters } = tool;
        const { node } = serverOf(context.config, server);
        if (node) return resultText(await callOnNode(node, call, context), context);
        const { withClient } = await import("./http.ts");
        // The schema says which arguments the server wants as headers too.
        const toolDefinition = { name, inputSchema: { ...parameters, type: "object" as const } };
        const result = await withClient(serverOf(context.config, server), context, (client, options) =>
          client.callTool({ name, arguments: input }, { ...options, toolDefinition }),
        );
        return resultText(result, context);
      },
    });
    bot.registerCommand(mcpCommand(lists));
  },
});
