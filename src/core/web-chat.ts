import { type Attachment, type Chat, type Sender, WEB_CHANNEL } from "nahida-sdk";

/** Whoever holds the admin token. */
export const ADMIN_SENDER: Sender = { id: "admin", name: "Admin" };
export const ADMIN_IDENTITY = `${WEB_CHANNEL}:${ADMIN_SENDER.id}`;

/** Every web chat but the main one is a topic of it, so they share one person's files and memory. */
export function webChat(topic: string | undefined): Chat {
  return { channel: WEB_CHANNEL, id: ADMIN_SENDER.id, kind: "private", ...(topic && { topic }) };
}

const KINDS = [
  ["image", /\.(png|jpe?g|gif|webp)$/i],
  ["speech", /\.(mp3|m4a|wav|ogg|oga|opus|flac)$/i],
  ["video", /\.(mp4|mov|webm|mkv)$/i],
] as const;

export function kindOfFile(name: string): Attachment["kind"] {
  return KINDS.find(([, ending]) => ending.test(name))?.[0] ?? "file";
}
