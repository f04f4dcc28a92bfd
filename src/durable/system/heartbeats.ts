import { hasItems } from "../../agent/briefs.ts";
import { PERSON_SPACE, sessionIdOf } from "../../core/access.ts";
import type { Bot } from "../../host/bot.ts";
import { privateChatOf } from "../../host/channels.ts";
import { type Checklist, listChecklists } from "../../store/checklists.ts";
import { openDatabase } from "../../store/database.ts";
import { freshBot } from "../current-bot.ts";
import type { Env } from "../env.ts";

/** An invocation may call other objects 1,000 times, and the chores need their share. */
const MAX_CHATS = 300;

/** A person's checklist beats in the chat that they wrote it from, and a group's in its main topic. */
function sessionOf(bot: Bot, { space, writtenBy }: Checklist): string | undefined {
  if (!space.startsWith(PERSON_SPACE)) return space.slice(space.indexOf(":") + 1);
  const chat = privateChatOf(bot, writtenBy);
  return chat && sessionIdOf(chat);
}

/** Calls on each chat whose checklist has an item. The chat knows whether it is time. */
export async function beatChats(env: Env, at: number): Promise<void> {
  const bot = await freshBot(env);
  if (bot.settings.heartbeat.everyMinutes === 0) return;
  const checklists = (await listChecklists(openDatabase(env.DB))).filter(({ content }) => hasItems(content));
  const chats = [...Map.groupBy(checklists, (checklist) => sessionOf(bot, checklist))];
  if (chats.length > MAX_CHATS) bot.log.warn("heartbeat.crowded", { chats: chats.length, served: MAX_CHATS });
  await Promise.all(
    chats.slice(0, MAX_CHATS).map(
      ([session, own]) =>
        session &&
        env.SESSIONS.getByName(session)
          .beat(own, at)
          .catch((error: unknown) => bot.log.warn("heartbeat.failed", { session, error })),
    ),
  );
}
