import { type ChannelEvent, type InboundContext, PermissionDenied, type Plugin } from "nahida-sdk";
import { sessionIdOf } from "../core/access.ts";
import { head } from "../core/clip.ts";
import { type Env, sessionFor } from "../durable/env.ts";
import { type Bot, registry } from "../host/bot.ts";
import { commandLineOf, findCommand } from "../host/command-line.ts";
import { pluginContext } from "../host/plugin-context.ts";

/** In UTF-16 units. An event or a result is one row of the inbox. */
const MAX_TEXT = 250_000;

/** What can be told without waking a session. */
function reasonToIgnore(event: ChannelEvent, { settings }: Bot): string | undefined {
  if (event.sender.isBot) return "It is from a bot.";
  if (event.type === "command" || event.addressed) return undefined;
  const line = commandLineOf(event, settings);
  // A command that is unknown here is most likely for another bot in the group.
  if (line !== undefined && findCommand(line, settings).command) return undefined;
  return "It does not mention the bot, reply to it or give it a command.";
}

/** What a webhook or a poll is handled with. */
export function inboundContext(env: Env, bot: Bot, plugin: Plugin, signal: AbortSignal): InboundContext {
  return {
    ...pluginContext(plugin, { bot, fetch, log: bot.log }, signal),
    async receive(event) {
      const { chat } = event;
      if (registry.channels.get(chat.channel)?.plugin !== plugin) {
        throw new PermissionDenied(`The channel ${chat.channel} does not belong to the plugin ${plugin.id}.`);
      }
      const reason = reasonToIgnore(event, bot);
      if (reason) return bot.log.info("event.ignored", { session: sessionIdOf(chat), reason });
      const bounded = event.type === "message" ? { ...event, text: head(event.text, MAX_TEXT) } : event;
      await sessionFor(env, chat, bot.settings).receive(bounded);
    },
    async finishOperation(handle, result) {
      const [, session, code] = /^(.{1,200})#(\w{8})$/.exec(handle) ?? [];
      if (!session || !code) return false;
      return env.SESSIONS.getByName(session).finish(code, plugin.id, head(result, MAX_TEXT));
    },
  };
}
