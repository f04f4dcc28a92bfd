import type { Chat, Role } from "nahida-sdk";
import type { Settings } from "./settings/schema.ts";

export function identityOf(chat: Chat, senderId: string): string {
  return `${chat.channel}:${senderId}`;
}

export function sessionIdOf(chat: Chat): string {
  return [chat.channel, chat.id, ...(chat.topic ? [chat.topic] : [])].join(":");
}

/** Whose files a chat reads: the person's in private, and the group's in all of its topics. */
export function spaceOf(chat: Chat, identity: string): string {
  return chat.kind === "private" ? `person:${identity}` : `group:${chat.channel}:${chat.id}`;
}

/** A person's role now, or `undefined` for a stranger. Settings win over the stored role. */
export function roleOf(settings: Settings, identity: string, stored: Role | null): Role | undefined {
  if (settings.owners.includes(identity)) return "owner";
  if (settings.members.includes(identity)) return "member";
  if (settings.guests.includes(identity)) return "guest";
  return stored ?? (settings.access === "open" ? "guest" : undefined);
}
