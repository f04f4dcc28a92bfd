import * as z from "zod";
import type { Channel } from "./channel.ts";
import type { Command } from "./command.ts";
import type { BotEvents, Listener, ListenerOptions } from "./events.ts";
import type { Lifecycle, Schedule } from "./lifecycle.ts";
import type { Manifest } from "./manifest.ts";
import type { Provider } from "./provider.ts";
import type { Policy } from "./sessions.ts";
import type { Tool } from "./tool.ts";
import type { ToolLists, ToolSource } from "./tool-source.ts";
import type { Socket, Webhook } from "./webhook.ts";

/** What `setup` registers with. A name that another plugin has taken is refused. */
export interface BotApi<Config = unknown> {
  registerTool<Input>(tool: Tool<Config, Input>): void;
  registerToolSource(source: ToolSource<Config>): ToolLists;
  registerCommand(command: Command<Config>): void;
  registerChannel(channel: Channel<Config>): void;
  registerProvider(provider: Provider): void;
  registerWebhook(webhook: Webhook<Config>): void;
  registerSocket(socket: Socket<Config>): void;
  registerPolicy(policy: Policy<Config>): void;
  registerSchedule(schedule: Schedule<Config>): void;
  registerLifecycle(lifecycle: Lifecycle<Config>): void;
  on<Name extends keyof BotEvents>(
    name: Name,
    listener: Listener<Name, Config>,
    options?: ListenerOptions,
  ): void;
}

export interface Plugin<Config = unknown> extends Manifest {
  /** The plugin's settings, under `plugins.<id>`. An empty object must be valid. */
  config?: z.ZodType<Config>;
  /** Runs once in every isolate, before settings are known. It registers, does no I/O and keeps no state. */
  setup(bot: BotApi<Config>): void;
}

/**
 * Declares a plugin. Its `config` schema types the context of every handler.
 *
 * @example
 * export default definePlugin({
 *   id: "dice",
 *   name: "Dice",
 *   version: "1.0.0",
 *   setup(bot) {
 *     bot.registerTool({
 *       name: "roll",
 *       description: "Roll a die.",
 *       input: z.object({ sides: z.int().min(2) }),
 *       role: "guest",
 *       run: ({ sides }) => 1 + Math.floor(Math.random() * sides),
 *     });
 *   },
 * });
 */
export function definePlugin<Config>(plugin: Plugin<Config>): Plugin<Config> {
  return plugin;
}

/**
 * Marks a config string as a secret: the host keeps it out of logs, history and API replies.
 *
 * @example z.object({ apiKey: secret().optional() })
 */
export function secret(schema: z.ZodString = z.string().min(1)): z.ZodString {
  return schema.meta({ writeOnly: true });
}

export interface NahidaConfig {
  plugins: Plugin[];
}

/**
 * The default export of `nahida.config.ts`: the plugins that are bundled into the bot.
 *
 * @example export default defineConfig({ plugins: [telegram, providers, dice] })
 */
export function defineConfig(config: NahidaConfig): NahidaConfig {
  return config;
}
