/** Least to most trusted. */
export const ROLES = ["guest", "member", "owner"] as const;
export type Role = (typeof ROLES)[number];

/**
 * Whether `role` is `least` or above it.
 *
 * @example hasRole(caller.role, "member") // true for members and owners
 */
export function hasRole(role: Role, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

/** A place that the bot talks in. Each chat, and each topic in one, is a session of its own. */
export interface Chat {
  channel: string;
  /** The channel's own id for the chat. */
  id: string;
  kind: "private" | "group";
  topic?: string;
}

/** The author of an event, as the channel describes them. Only `id` can be trusted. */
export interface Sender {
  id: string;
  name: string;
  /** A BCP 47 tag, where the channel reports one. */
  language?: string;
  isBot?: boolean;
  /** Whether they run the group, where the event itself says. Otherwise `Channel.isAdmin` is asked. */
  isAdmin?: boolean;
}

/** The person on whose authority a tool or command runs. */
export interface Caller {
  /** `<channel>:<sender id>` */
  identity: string;
  /** The identity that stands for all of this person's linked identities. */
  person: string;
  name: string;
  role: Role;
  /** Whether they run this group. It is looked up only for a command whose `groupRole` is `admin`. */
  isGroupAdmin?: boolean;
}

/** A file that came with a message. The host downloads it through the channel. */
export interface Attachment {
  /** `speech` is transcribed, and a `file` is read if it is text or a PDF. */
  kind: "image" | "speech" | "video" | "file";
  /** What `Channel.download` needs. It is stored, so it must hold no credential. */
  ref: string;
  bytes?: number;
  /** With its extension. */
  name?: string;
}

interface ChannelEventBase {
  /** The channel's own id for this delivery. A session drops a key that it has seen. */
  key: string;
  chat: Chat;
  sender: Sender;
  /** The message that an answer in a group should quote. */
  messageId?: string;
}

export interface IncomingMessage extends ChannelEventBase {
  type: "message";
  /** Without the mention of the bot that led it. What has no text is described in brackets. */
  text: string;
  /** Milliseconds since the epoch. */
  sentAt: number;
  /** Whether it mentions or replies to the bot. Always true in a private chat. */
  addressed: boolean;
  /** The message that this one replies to. `sender` is absent when the bot wrote it. */
  quote?: { sender?: Sender; text: string };
  /** The original author's name, when the message was forwarded. */
  forwardedFrom?: string;
  attachments?: Attachment[];
  /** Messages with the same album are one message, whose parts arrive one by one. */
  album?: string;
  /** Set when this is a new version of the message with the same `messageId`. Its `key` must be new. */
  edited?: boolean;
  /** Its number in the chat, where messages can come out of order or not at all. See `Channel.backfill`. */
  sequence?: number;
  /** Set when quotes or forwards are still to be fetched: whatever `Channel.expand` needs. It is stored. */
  unexpanded?: string;
}

/** A command given by other means than typing the prefix, such as a button. */
export interface IncomingCommand extends ChannelEventBase {
  type: "command";
  /** The name and arguments, with no prefix: `approve K7QP-2MXD`. */
  line: string;
}

/** Something that has happened to the chat itself. */
export type ChatChange =
  /** `to` is the chat's id from now on. Its session stays the same. */
  | { type: "moved"; chat: Chat; to: string }
  /** The bot was blocked or removed, and sends nothing there until it has `joined` or is written to. */
  | { type: "left" | "joined"; chat: Chat };

export type ChannelEvent = IncomingMessage | IncomingCommand;

/** Pressing a button runs its command with the rights of whoever pressed it. */
export interface Button {
  label: string;
  /** As `IncomingCommand.line`. Telegram allows 64 bytes. */
  command: string;
}

export interface Reply {
  markdown: string;
  /** Rows of buttons. Channels without buttons leave them out, so the text must stand alone. */
  buttons?: Button[][];
}

export type SpanStyle =
  | { style: "bold" | "italic" | "strike" | "code" | "quote" }
  | { style: "link"; url: string }
  | { style: "codeBlock"; language?: string };

/** A styled range of text, in UTF-16 units, `end` excluded. */
export type Span = SpanStyle & { start: number; end: number };

/** Text with its formatting kept apart from it. Spans nest, never cross, and come outermost first. */
export interface RichText {
  text: string;
  spans: Span[];
}

/** One platform message: a piece of a reply that fits the channel's limits and is valid alone. */
export interface Part extends RichText {
  /** The id of a message to quote. */
  replyTo?: string;
  buttons?: Button[][];
  /** The id of a preview that this takes the place of. If that is gone, it is sent as a new message. */
  replaces?: string;
  /** The chat's highest known `sequence`. Once this part has arrived, its own is higher. */
  after?: number;
}

/** A whole reply, for a channel that has a way to send all of it as one message. */
export interface Bundle extends Pick<Part, "replyTo" | "buttons" | "replaces"> {
  markdown: string;
  parts: RichText[];
}

export interface OutgoingFile {
  name: string;
  mime: string;
  bytes: Uint8Array;
  /** Plain text, of 1,000 UTF-16 units at most. */
  caption?: string;
}
