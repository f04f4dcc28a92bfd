import { definePlugin, escapeMarkdown } from "nahida-sdk";
import * as z from "zod";

export default definePlugin({
  id: "my-plugin",
  name: "My plugin",
  version: "0.1.0",
  sdk: "*",
  // Declare what the plugin reaches, such as `network: ["api.example.com"]` or `storage: true`.
  permissions: {},
  config: z.object({ greeting: z.string().default("Hello") }),
  setup(bot) {
    bot.registerTool({
      name: "my_plugin_greet",
      description: "Greet someone by name.",
      input: z.object({ name: z.string().max(100) }),
      role: "guest",
      retrySafe: true,
      run: ({ name }, { config }) => `${config.greeting}, ${name}!`,
    });

    bot.registerCommand({
      name: "my_plugin",
      description: "Say hello.",
      role: "guest",
      retrySafe: true,
      run: (args, { config, caller }) => `${config.greeting}, ${escapeMarkdown(args || caller.name)}!`,
    });
  },
});
