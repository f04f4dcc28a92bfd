import { type InboundContext, PermissionDenied, type Plugin } from "nahida-sdk";
import { ellipsize, head } from "../core/clip.ts";
import { type Bot, registry } from "../host/bot.ts";
import { pluginContext } from "../host/plugin-context.ts";
import { type Env, sessionFor } from "./env.ts";
import { surroundingsOf } from "./surroundings.ts";

/** In UTF-16 units. A whole inbox of these has to fit in memory. */
const MAX_TEXT = 100_000;

/** What a webhook, a poll or a socket's frame is handled with. */
export function inboundContext(env: Env, bot: Bot, plugin: Plugin, signal: AbortSignal): InboundContext {
  return {
    ...pluginContext(plugin, surroundingsOf(env, bot), signal),
    async receive(event) {
      const { chat } = event;
      if (registry.channels.get(chat.channel)?.plugin !== plugin) {
        throw new PermissionDenied(`The channel ${chat.channel} does not belong to the plugin ${plugin.id}.`);
      }
      const isTooLong = event.type === "message" && event.text.length > MAX_TEXT;
      const bounded = isTooLong
        ? { ...event, text: `${head(event.text, MAX_TEXT)}\n[the rest is cut off]` }
        : event;
      await sessionFor(env, chat, bot.settings).receive(bounded);
    },
    async finishOperation(handle, result) {
      const [, session, code] = /^(.{1,200})#(\w{8})$/.exec(handle) ?? [];
      if (!session || !code) return false;
      return env.SESSIONS.getByName(session).finish(code, plugin.id, ellipsize(result, MAX_TEXT));
    },
  };
}
