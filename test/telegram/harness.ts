import { onTestFinished } from "vitest";
import { renderParts } from "../../src/core/rich-text/parts.ts";
import plugin from "../../src/plugins/telegram/index.ts";
import { startTelegramServer } from "../servers/telegram.ts";

export const ANN = 101;
export const GROUP = -1001;
export const PRIVATE_CHAT = { channel: "telegram", id: String(ANN), kind: "private" };
export const GROUP_CHAT = { channel: "telegram", id: String(GROUP), kind: "group" };

function register() {
  const registered = {};
  plugin.setup({
    registerChannel: (channel) => Object.assign(registered, { channel }),
    registerWebhook: (webhook) => Object.assign(registered, { webhook }),
  });
  return registered;
}

export const { channel, webhook } = register();

/** The first part that some Markdown gives. */
export const partOf = (markdown, extra = {}) => ({ ...renderParts(markdown, channel.limits)[0], ...extra });

/** The plugin with a fake Bot API of its own, for one test. It records what a host would be given. */
export async function connect({ rateLimits = false, config = {}, without = [] } = {}) {
  const telegram = await startTelegramServer({ rateLimits, without });
  onTestFinished(() => telegram.close());
  const events = [];
  const logs = [];
  const logAt = (level) => (event, fields) => logs.push({ level, event, ...fields });
  const context = {
    config: plugin.config.parse({ botToken: telegram.token, apiRoot: telegram.url, ...config }),
    fetch,
    signal: new AbortController().signal,
    log: Object.fromEntries(["debug", "info", "warn", "error"].map((level) => [level, logAt(level)])),
    receive: async (event) => void events.push(event),
  };

  /** Posts an update, and returns the event that it became, if any. */
  async function deliver(update) {
    const before = events.length;
    await webhook.handle(JSON.stringify(update), context);
    return events[before];
  }

  /** Sends Markdown as a session does, and returns the messages that arrived. */
  async function reply(markdown, chat = PRIVATE_CHAT, extra = {}) {
    const before = telegram.sent.length;
    for (const part of renderParts(markdown, channel.limits)) {
      await channel.send(chat, { ...part, ...extra }, context);
    }
    return telegram.sent.slice(before);
  }

  const say = (options) => deliver(telegram.message({ from: ANN, ...options }));
  return { telegram, context, events, logs, deliver, reply, say };
}

/** An interceptor that answers every formatted send with a 400. */
export function refuseFormatting({ payload }) {
  return payload.parse_mode
    ? { error_code: 400, description: "Bad Request: can't parse entities" }
    : undefined;
}
