import type { Chat, ChatChange } from "nahida-sdk";
import { chatOf, type Ignored } from "./message.ts";
import type { Member, Membership, Message } from "./update-schema.ts";

/** When a group becomes a supergroup, both chats get a service message. Either may come first. */
export function migrationOf({
  chat,
  migrate_from_chat_id,
  migrate_to_chat_id,
}: Message): ChatChange | undefined {
  if (!migrate_from_chat_id && !migrate_to_chat_id) return undefined;
  const old: Chat = { channel: "telegram", id: String(migrate_from_chat_id ?? chat.id), kind: "group" };
  return { type: "moved", chat: old, to: String(migrate_to_chat_id ?? chat.id) };
}

/** A bot that a person has blocked is `kicked`. Only a `restricted` member has `is_member`. */
function isPresent({ status, is_member }: Member): boolean {
  return is_member ?? (status !== "left" && status !== "kicked");
}

export function membershipChange(update: Membership): ChatChange | Ignored {
  const chat = chatOf(update);
  if (!chat) return { type: "ignored", reason: "It is about a channel." };
  if (!isPresent(update.new_chat_member)) return { type: "left", chat };
  if (!isPresent(update.old_chat_member)) return { type: "joined", chat };
  return { type: "ignored", reason: "Only the bot's rights have changed." };
}
