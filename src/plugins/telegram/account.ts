import type { ChannelAccount } from "nahida-sdk";
import { type Context, callApi } from "./api.ts";
import { botIdOf } from "./config.ts";

/** Kept for the isolate's life. Never a promise: workerd ties one to the request that made it. */
let known: { id: number; username: string } | undefined;

async function fetchProfile(context: Context) {
  const profile = await callApi(context, (api) => api.getMe());
  known = { id: botIdOf(context.config), username: profile.username };
  return profile;
}

/** Whether `username`, without its `@`, is this bot's. */
export async function isOwnUsername(username: string, context: Context): Promise<boolean> {
  const own = known?.id === botIdOf(context.config) ? known : await fetchProfile(context);
  return own.username.toLowerCase() === username.toLowerCase();
}

export async function account(context: Context): Promise<ChannelAccount> {
  const { username, can_read_all_group_messages } = await fetchProfile(context);
  if (!can_read_all_group_messages) {
    context.log.info("telegram.privacy_mode", {
      effect: "In groups, Telegram may not deliver a plain mention of the bot.",
      fix: "Make the bot a group admin, or turn /setprivacy off at @BotFather and add the bot again.",
    });
  }
  return {
    name: `@${username}`,
    startLink: (argument) => `https://t.me/${username}?start=${encodeURIComponent(argument)}`,
  };
}
