import {
  type Channel,
  ChannelError,
  type Chat,
  InputError,
  type PluginContext,
  WEB_CHANNEL,
} from "nahida-sdk";
import { sessionIdOf } from "../core/access.ts";
import { withTimeout } from "../core/time.ts";
import type { Bot, PluginSet } from "./bot.ts";
import { configOf, pluginContext, type Surroundings } from "./plugin-context.ts";
import type { Owned } from "./registry.ts";

/** Long, because a send that is given up may have arrived, and is then sent twice. */
export const SENDING = { seconds: 60 };

/** Also one whose plugin is disabled, so that its sessions can finish what they have begun. */
export function channelOf({ all }: PluginSet, { channel }: Pick<Chat, "channel">): Owned<Channel> {
  const owned = all.channels.get(channel);
  if (!owned) throw new ChannelError(`No plugin provides the channel ${channel}.`, { permanent: true });
  return owned;
}

function channelsInUse(bot: Bot): Owned<Channel>[] {
  return [...bot.registry.channels.values()].filter(({ plugin, item }) =>
    item.isConfigured(configOf(bot, plugin)),
  );
}

/** The outside platforms that are set up. The web chat needs no set-up, and is left out. */
export function configuredChannels(bot: Bot): Owned<Channel>[] {
  return channelsInUse(bot).filter(({ item }) => item.id !== WEB_CHANNEL);
}

/** Where to reach an identity, if its channel is in use. */
export function privateChatOf(bot: Bot, identity: string): Chat | undefined {
  const channel = channelsInUse(bot).find(({ item }) => identity.startsWith(`${item.id}:`))?.item;
  return channel?.privateChat(identity.slice(channel.id.length + 1));
}

/** `to` is an identity, or a session's id already. */
export function sessionIdFor(bot: Bot, to: string): string {
  const theirs = /^[^:]+:[^:]+$/.test(to) ? privateChatOf(bot, to) : undefined;
  return theirs ? sessionIdOf(theirs) : to;
}

/** Calls a channel with its plugin's context, for `seconds` at most. */
export function callChannel<Result>(
  chat: Pick<Chat, "channel">,
  surroundings: Surroundings,
  { seconds, signal: parent }: { seconds: number; signal?: AbortSignal },
  call: (channel: Channel, context: PluginContext) => Result | Promise<Result>,
): Promise<Result> {
  const { plugin, item: channel } = channelOf(surroundings.bot.pluginSet, chat);
  return withTimeout(seconds, parent, (signal) => call(channel, pluginContext(plugin, surroundings, signal)));
}

export function requireIdentity({ pluginSet }: Bot, identity: string): void {
  if (!pluginSet.all.channels.has(/^([a-z0-9-]+):[^\s@/]{1,64}$/.exec(identity)?.[1] ?? ""))
    throw new InputError("An identity is a channel and a user's id on it, as whoami shows it.");
}
