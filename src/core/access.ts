import { type Caller, type Chat, type Person, ROLES, type Role } from "nahida-sdk";
import type { Settings } from "./settings/schema.ts";
import { ADMIN_IDENTITY } from "./web-chat.ts";

export function identityOf(chat: Chat, senderId: string): string {
  return `${chat.channel}:${senderId}`;
}

export function sessionIdOf(chat: Chat): string {
  return [chat.channel, chat.id, ...(chat.topic ? [chat.topic] : [])].join(":");
}

/** All the topics of a group share this. */
export function groupIdOf(chat: Chat): string {
  return `${chat.channel}:${chat.id}`;
}

export const PERSON_SPACE = "person:";

/** Whose files a chat reads: the person's in private, and the group's in a group. */
export function spaceOf(chat: Chat, person: string): string {
  return chat.kind === "private" ? PERSON_SPACE + person : `group:${groupIdOf(chat)}`;
}

export interface Credentials {
  /** The sender's identity, and that of the person whom it is linked to. */
  identities: string[];
  /** What owners have given those identities. */
  stored: Person["role"][];
  /** In a group where an owner has chosen: whether its members are guests. */
  groupEnabled?: boolean;
}

/** The highest role that anything grants, or `undefined` for a stranger. Only the settings outrank a ban. */
export function roleOf(
  settings: Settings,
  { identities, stored, groupEnabled }: Credentials,
): Person["role"] | undefined {
  const listed: Record<Role, string[]> = {
    owner: [ADMIN_IDENTITY, ...settings.owners],
    member: settings.members,
    guest: settings.guests,
  };
  const isListed = (role: Role): boolean => identities.some((identity) => listed[role].includes(identity));
  if (!isListed("owner") && stored.includes("banned")) return "banned";
  const granted = ROLES.findLast((role) => isListed(role) || stored.includes(role));
  return granted ?? ((groupEnabled ?? settings.access === "open") ? "guest" : undefined);
}

/** Only then may a reply hold what is for owners, such as the cause of a failure. */
export function isOwnerAlone({ role }: Caller, { kind }: Chat): boolean {
  return role === "owner" && kind === "private";
}
