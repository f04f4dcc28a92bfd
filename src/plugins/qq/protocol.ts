import type { Chat, PluginContext, Sender, Sent } from "nahida-sdk";
import type { SharedConfig } from "./config.ts";
import type { Post, Segment } from "./segments.ts";

/** A chat as QQ names it. `temp` is a private chat with someone who is not a friend. */
export interface Peer {
  scene: "friend" | "group" | "temp";
  id: number;
}

export function chatOf(channel: string, { scene, id }: Peer): Chat {
  return scene === "group"
    ? { channel, id: `group:${id}`, kind: "group" }
    : { channel, id: `friend:${id}`, kind: "private" };
}

export function peerOf(chat: Chat): Peer {
  return { scene: chat.kind === "group" ? "group" : "friend", id: Number(chat.id.split(":")[1]) };
}

/** Both protocols name the receiver of a call in this way. */
export function target({ scene, id }: Peer): { group_id: number } | { user_id: number } {
  return scene === "group" ? { group_id: id } : { user_id: id };
}

export interface Member {
  id: number;
  nickname?: string | null;
  card?: string | null;
  role?: string | null;
}

export function senderOf({ id, nickname, card, role }: Member): Sender {
  // The bot repeats names in its notices, where `<@10001>` would be a mention.
  const name = (card || nickname || String(id)).slice(0, 200).toWellFormed().replaceAll("<", "＜");
  return { id: String(id), name, isAdmin: role === "owner" || role === "admin" };
}

/** A QQ server opens any other kind of URI on its own disk or network, so it is given only the bytes. */
export type DataUri = `base64://${string}`;
export type MediaType = "image" | "record" | "video";

/** What the bot can send, in Milky's form. */
export type Outgoing =
  | { type: "text"; data: { text: string } }
  | { type: "mention"; data: { user_id: number } }
  | { type: "mention_all"; data: Record<string, never> }
  | { type: "face"; data: { face_id: string } }
  | { type: "reply"; data: { message_seq: number } }
  | { type: MediaType; data: { uri: DataUri } }
  | { type: "light_app"; data: { json_payload: string } }
  | { type: "forward"; data: { messages: { user_id: number; sender_name: string; segments: Outgoing[] }[] } };

export interface QqMessage extends Post {
  sender: Sender;
  /** The bot's own number. */
  self: number;
  peer: Peer;
  key: string;
  id?: string;
  /** In seconds. */
  time: number;
  sequence?: number;
}

export interface Forwarded {
  name: string;
  segments: Segment[];
}

/** The host gives a message 60 s and a file 300 s. These leave time to fall back, or to learn what happened. */
export const SECONDS = { asking: 8, reading: 20, sending: 25, uploading: 120 };

export function secondsToSend(segments: Outgoing[]): number {
  return segments.some(({ data }) => "uri" in data) ? SECONDS.uploading : SECONDS.sending;
}

/** What differs between Milky and OneBot. Every call fails with a `ChannelError`. */
export interface Protocol<Config extends SharedConfig> {
  /** The channel's id. */
  id: string;
  login(context: PluginContext<Config>): Promise<{ id: number; name: string }>;
  /** `after` is `Part.after`. */
  send(peer: Peer, segments: Outgoing[], context: PluginContext<Config>, after?: number): Promise<Sent>;
  upload(peer: Peer, file: { name: string; uri: DataUri }, context: PluginContext<Config>): Promise<void>;
  message(peer: Peer, id: string, context: PluginContext<Config>): Promise<Post>;
  forward(id: string, context: PluginContext<Config>): Promise<Forwarded[]>;
  download(ref: string, context: PluginContext<Config>): Promise<Response>;
}
