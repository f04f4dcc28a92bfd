import {
  type InboundContext,
  type IncomingMessage,
  PermissionDenied,
  type Plugin,
  WEB_CHANNEL,
} from "nahida-sdk";
import { ellipsize, head } from "../core/clip.ts";
import type { Bot } from "../host/bot.ts";
import { pluginContext } from "../host/plugin-context.ts";
import { type Env, sessionFor } from "./env.ts";
import { surroundingsOf } from "./surroundings.ts";

/** In UTF-16 units. A whole inbox of these has to fit in memory. */
const MAX_TEXT = 100_000;
const LAST_TIME = Date.UTC(9999, 0);

function bounded(message: IncomingMessage): IncomingMessage {
  const { text, sentAt } = message;
  return {
    ...message,
    text: text.length > MAX_TEXT ? `${head(text, MAX_TEXT)}\n[the rest is cut off]` : text,
    // A time that no calendar has would fail every run that reads it.
    sentAt: Math.abs(sentAt) < LAST_TIME ? sentAt : Date.now(),
  };
}

/** What a webhook, a poll or a socket's frame is handled with. */
export function inboundContext(env: Env, bot: Bot, plugin: Plugin, signal: AbortSignal): InboundContext {
  const around = surroundingsOf(env, bot);
  return {
    ...pluginContext(plugin, around, signal),
    async receive(event) {
      const { chat } = event;
      if (bot.registry.channels.get(chat.channel)?.plugin !== plugin || chat.channel === WEB_CHANNEL) {
        around.onDenied(plugin, `channels ${chat.channel}`);
        throw new PermissionDenied(`The channel ${chat.channel} does not belong to the plugin ${plugin.id}.`);
      }
      await sessionFor(env, chat, bot.settings).receive(event.type === "message" ? bounded(event) : event);
    },
    async finishOperation(handle, result) {
      const [, session, code] = /^(.{1,200})#(\w{8})$/.exec(handle) ?? [];
      if (!session || !code) return false;
      return env.SESSIONS.getByName(session).finish(code, plugin.id, ellipsize(result, MAX_TEXT));
    },
  };
}
