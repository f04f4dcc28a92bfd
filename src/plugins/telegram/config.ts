import { SettingsError, secret } from "nahida-sdk";
import * as z from "zod";

const perMinute = z.int().min(1).max(1_000_000);

export const configSchema = z.strictObject({
  botToken: secret(
    z
      .string()
      .trim()
      .regex(
        /^\d+:[\w.~-]+$/,
        "A bot token looks like 123456789:AAE-x1y2z3. Copy all of it from @BotFather.",
      ),
  )
    .optional()
    .describe("The token that @BotFather gave the bot."),
  apiRoot: z
    .url({ protocol: /^https?$/, error: "Give an http or https address, such as https://api.telegram.org." })
    .default("https://api.telegram.org")
    .describe("The address of the Bot API: Telegram's own, a proxy or a server that you host."),
  streaming: z
    .boolean()
    .default(true)
    .describe("Show an answer while it is written: as a draft in a private chat, and by edits in a group."),
  richMessages: z
    .boolean()
    .default(false)
    .describe("Send replies as rich messages, with real headings, lists, tables and formulas."),
  privateMessagesPerMinute: perMinute
    .default(60)
    .describe("How many messages a minute the bot sends to one private chat, after a short burst."),
  groupMessagesPerMinute: perMinute
    .default(20)
    .describe("The most messages that the bot sends to one group or topic in any minute."),
});

export type Config = z.infer<typeof configSchema>;

export function tokenOf(config: Config): string {
  if (config.botToken) return config.botToken;
  throw new SettingsError("Telegram has no bot token.", {
    fix: "Get one from @BotFather and set TELEGRAM_BOT_TOKEN.",
  });
}

/** A token starts with the bot's user id. */
export function botIdOf(config: Config): number {
  return Number.parseInt(tokenOf(config), 10);
}

export function apiRootOf(config: Config): string {
  return config.apiRoot.replace(/\/+$/, "");
}
