import type { ChannelAccount } from "nahida-sdk";
import { type Context, callApi } from "./api.ts";
import { botIdOf } from "./config.ts";

/** Kept for the isolate's life. Never a promise: workerd ties one to the request that made it. */
let known: { id: number; username: string } | undefined;

async function fetchUsername(context: Context): Promise<string> {
  const { username } = await callApi(context, (api) => api.getMe());
  known = { id: botIdOf(context.config), username };
  return username;
}

/** Whether `username`, without its `@`, is this bot's. */
export async function isOwnUsername(username: string, context: Context): Promise<boolean> {
  const own = known?.id === botIdOf(context.config) ? known.username : await fetchUsername(context);
  return own.toLowerCase() === username.toLowerCase();
}

export async function account(context: Context): Promise<ChannelAccount> {
  const username = await fetchUsername(context);
  return {
    name: `@${username}`,
    startLink: (argument) => `https://t.me/${username}?start=${encodeURIComponent(argument)}`,
  };
}
