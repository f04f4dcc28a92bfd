import type { Bundle, Chat, IncomingMessage, OutgoingFile, Part } from "./chat.ts";
import type { CommandSummary } from "./command.ts";
import type { PluginContext } from "./context.ts";
import type { ChannelFacts, Finding } from "./findings.ts";
import type { Language } from "./texts.ts";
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

export interface Sent {
  /** As `IncomingMessage.sequence`, so that the bot's own message is not taken for a gap. */
  sequence?: number;
}

/** How a channel shows an answer while it is being written. The host paces it, and drops it first. */
export interface Previews<Config = unknown> {
  isOn(chat: Chat, config: Config): boolean;
  /**
   * Shows the text so far, in one fetch. `part.replaces` is the id that the last call returned. Returns an id
   * if the preview is a message that stays until it is replaced or retracted, and nothing if it fades by
   * itself. `draft` is a positive number that is the same for all previews of one answer.
   */
  show(chat: Chat, part: Part, draft: number, context: PluginContext<Config>): Promise<string | undefined>;
  /** Removes a preview that no answer replaces. One that is gone already is no failure. */
  retract(chat: Chat, id: string, context: PluginContext<Config>): Promise<void>;
}

/** Sends a whole reply as one message. After a `permanent` failure the host sends its parts instead. */
export interface Bundles<Config = unknown> {
  wants(bundle: Bundle, chat: Chat, config: Config): boolean;
  send(chat: Chat, bundle: Bundle, context: PluginContext<Config>): Promise<Sent | undefined>;
}

/** The commands to offer: in every private chat, in every group, or in one private chat. */
export interface Menu {
  where: "private" | "group" | Chat;
  /** Absent for those whose language has no menu of its own. */
  language?: Language;
  commands: CommandSummary[];
}

/** A chat platform. Its events arrive through the webhook whose path is the channel's id. */
export interface Channel<Config = unknown> {
  /** Lower case. It starts every session id and identity of this channel. */
  id: string;
  limits: PartLimits;
  /** A sentence for the system prompt on what is special here, such as how to mention someone. */
  promptHint?(chat: Chat): string | undefined;
  /** Whether the operator has given this channel what it needs. Others are left out of set-up. */
  isConfigured(config: Config): boolean;
  pace(chat: Chat, config: Config): Pace;
  /** Where to reach a sender privately. */
  privateChat(senderId: string): Chat;
  /** Sends one part. Throws a `ChannelError` if it did not arrive. */
  send(chat: Chat, part: Part, context: PluginContext<Config>): Promise<Sent | undefined>;
  /**
   * Sends a file in the best form that the platform takes, and says which that was, such as `video`. `id` is
   * what the chat keeps it as.
   */
  sendFile?(
    chat: Chat,
    file: OutgoingFile & { id: string },
    context: PluginContext<Config>,
  ): Promise<Sent & { form: string }>;
  bundles?: Bundles<Config>;
  previews?: Previews<Config>;
  /** Shows for a few seconds that the bot is working, in one fetch. Failures are ignored. */
  typing?(chat: Chat, context: PluginContext<Config>): Promise<void>;
  /** Fetches an attachment. The host limits how much of it is read. */
  download?(ref: string, context: PluginContext<Config>): Promise<Response>;
  /** Fills in the quotes and forwards of a message that is `unexpanded`. It runs once the message is stored. */
  expand?(message: IncomingMessage, context: PluginContext<Config>): Promise<IncomingMessage>;
  /** Other people's messages between two sequence numbers, both left out: the newest `limit`, oldest first. */
  backfill?(
    chat: Chat,
    gap: { after: number; before: number; limit: number },
    context: PluginContext<Config>,
  ): Promise<IncomingMessage[]>;
  /** Whether a sender runs this group. */
  isAdmin?(chat: Chat, senderId: string, context: PluginContext<Config>): Promise<boolean>;
  setMenu?(menu: Menu, context: PluginContext<Config>): Promise<void>;
  /** Checks the credentials. */
  account?(context: PluginContext<Config>): Promise<ChannelAccount>;
  /** What `nahida doctor` should say besides whether `account` works. It changes nothing, and has 20 s. */
  check?(facts: ChannelFacts, context: PluginContext<Config>): Promise<Finding[]>;
  /** Tells the platform where to deliver events. */
  registerWebhook?(webhook: { url: string; secret: string }, context: PluginContext<Config>): Promise<void>;
  /** Waits up to a minute for events and receives them, for a bot with no public address. */
  poll?(cursor: string | undefined, context: InboundContext<Config>): Promise<PollResult>;
}
