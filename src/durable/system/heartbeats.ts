import type { Chat } from "nahida-sdk";
import { hasItems } from "../../agent/briefs.ts";
import { PERSON_SPACE, sessionIdOf } from "../../core/access.ts";
import type { Bot } from "../../host/bot.ts";
import { privateChatOf } from "../../host/channels.ts";
import { type Checklist, listChecklists } from "../../store/checklists.ts";
import { openDatabase } from "../../store/database.ts";
import { freshBot } from "../current-bot.ts";
import { type Env, sessionFor } from "../env.ts";
import { ownersOf } from "../session/sending/owners.ts";

/** An invocation may call other objects 1,000 times, and the chores need their share. */
const MAX_CHATS = 300;

function isThroughApi({ writtenBy }: Checklist): boolean {
  return writtenBy !== "" && !writtenBy.includes(":");
}

/** The API writes with no identity. A person's checklist then runs as that person, and a group's as an owner there. */
function withAuthor(checklist: Checklist, owners: string[]): Checklist {
  const { space } = checklist;
  if (!isThroughApi(checklist)) return checklist;
  if (space.startsWith(PERSON_SPACE)) return { ...checklist, writtenBy: space.slice(PERSON_SPACE.length) };
  const [, channel] = space.split(":");
  return { ...checklist, writtenBy: owners.find((owner) => owner.startsWith(`${channel}:`)) ?? "" };
}

/** A person's checklist beats in the chat that they wrote it from, and a group's in its main topic. */
function chatOf(bot: Bot, { space, writtenBy }: Checklist): Chat | undefined {
  if (space.startsWith(PERSON_SPACE)) return privateChatOf(bot, writtenBy);
  const [, channel = "", ...id] = space.split(":");
  return { channel, id: id.join(":"), kind: "group" };
}

/** Calls on each chat whose checklist has an item. The chat knows whether it is time. */
export async function beatChats(env: Env, at: number): Promise<void> {
  const bot = await freshBot(env);
  if (bot.settings.heartbeat.everyMinutes === 0) return;
  const database = openDatabase(env.DB);
  const written = (await listChecklists(database)).filter(({ content }) => hasItems(content));
  const owners = written.some(isThroughApi) ? await ownersOf(database, bot) : [];
  const checklists = written.map((checklist) => withAuthor(checklist, owners));
  const chats = new Map<string, { chat: Chat; own: Checklist[] }>();
  for (const checklist of checklists) {
    const chat = chatOf(bot, checklist);
    if (!chat) continue;
    const session = sessionIdOf(chat);
    chats.set(session, { chat, own: [...(chats.get(session)?.own ?? []), checklist] });
  }
  if (chats.size > MAX_CHATS) bot.log.warn("heartbeat.crowded", { chats: chats.size, served: MAX_CHATS });
  await Promise.all(
    [...chats].slice(0, MAX_CHATS).map(([session, { chat, own }]) =>
      sessionFor(env, chat, bot.settings)
        .beat(chat, own, at)
        .catch((error: unknown) => bot.log.warn("heartbeat.failed", { session, error })),
    ),
  );
}
