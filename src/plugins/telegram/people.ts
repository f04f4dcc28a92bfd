import type { Sender } from "nahida-sdk";
import type { Message, Origin, User } from "./update-schema.ts";

export function senderOfUser(user: User): Sender {
  const name = [user.first_name, user.last_name].filter(Boolean).join(" ");
  return {
    id: String(user.id),
    name: name || user.username || String(user.id),
    language: user.language_code,
    isBot: user.is_bot,
  };
}

/**
 * An anonymous admin or a channel writes as a chat, and `from` is then a placeholder that all of them share.
 * Their id is no number, so it is neither a user's nor a chat that a private message could be sent to.
 */
export function senderOf({ from, sender_chat }: Pick<Message, "from" | "sender_chat">): Sender | undefined {
  if (sender_chat) return { id: `chat${sender_chat.id}`, name: sender_chat.title ?? "Anonymous" };
  return from && senderOfUser(from);
}

/** The author of a message that was forwarded, or quoted from another chat. */
export function senderOfOrigin(origin: Origin): Sender {
  const sender = senderOf({ from: origin.sender_user, sender_chat: origin.sender_chat ?? origin.chat });
  return sender ?? { id: "hidden", name: origin.sender_user_name ?? "Anonymous" };
}
