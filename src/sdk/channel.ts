import type { Chat, Part } from "./chat.ts";
import type { PluginContext } from "./context.ts";
import type { InboundContext } from "./webhook.ts";

/** What one message may hold. The host splits replies to fit. */
export interface PartLimits {
  /** UTF-16 units of text. A link's address counts too, so that a part also fits as plain text. */
  length: number;
  spans: number;
}

/** The host sends `burst` messages to a chat at once, then one every `intervalMs`. */
export interface Pace {
  burst: number;
  intervalMs: number;
}

/** How people find the bot on a channel. */
export interface ChannelAccount {
  name: string;
  /** A link that opens a private chat and sends the `start` command with the given argument. */
  startLink?: (argument: string) => string;
}

export type PollResult =
  /** Pass `cursor` to the next poll, which confirms everything before it. */
  | { status: "polled"; cursor?: string }
  /** The platform delivers these events somewhere else. */
  | { status: "off"; reason: string };

/** A chat platform. Its events arrive through the webhook whose path is the channel's id. */
export interface Channel<Config = unknown> {
  /** Lower case. It starts every session id and identity of this channel. */
  id: string;
  limits: PartLimits;
  /** Whether the operator has given this channel what it needs. Others are left out of set-up. */
  isConfigured(config: Config): boolean;
  pace(chat: Chat, config: Config): Pace;
  /** Where to reach a sender privately. */
  privateChat(senderId: string): Chat;
  /** Sends one part, in at most two fetches. Throws a `ChannelError` if it did not arrive. */
  send(chat: Chat, part: Part, context: PluginContext<Config>): Promise<void>;
  /** Shows for a few seconds that the bot is working, in one fetch. Failures are ignored. */
  typing?(chat: Chat, context: PluginContext<Config>): Promise<void>;
  /** Fetches an attachment, in at most two fetches. The host limits how much of it is read. */
  download?(ref: string, context: PluginContext<Config>): Promise<Response>;
  /** Checks the credentials. */
  account?(context: PluginContext<Config>): Promise<ChannelAccount>;
  /** Tells the platform where to deliver events. */
  registerWebhook?(webhook: { url: string; secret: string }, context: PluginContext<Config>): Promise<void>;
  /** Waits up to a minute for events and receives them, for a bot with no public address. */
  poll?(cursor: string | undefined, context: InboundContext<Config>): Promise<PollResult>;
}
