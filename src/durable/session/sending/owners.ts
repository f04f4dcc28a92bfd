import { inEveryLanguage, type Texts } from "../../../core/texts.ts";
import type { Bot } from "../../../host/bot.ts";
import { privateChatOf } from "../../../host/channels.ts";
import { prefixOf } from "../../../host/command-line.ts";
import type { Database } from "../../../store/database.ts";
import { listOwners } from "../../../store/people.ts";
import { type Env, sessionFor } from "../../env.ts";
import type { Notice, Saying } from "./outbox.ts";

export async function ownersOf(database: Database, { settings }: Bot): Promise<string[]> {
  return [...new Set([...settings.owners, ...(await listOwners(database))])];
}

export function notice(key: string, write: (text: Texts) => string, decides?: string): Notice {
  return { key, markdown: inEveryLanguage(write), decides };
}

/** Puts a notice in each owner's private chat. Telling them again changes nothing. */
export async function tellOwners(env: Env, bot: Bot, owners: string[], told: Notice): Promise<void> {
  const chats = owners.flatMap((identity) => privateChatOf(bot, identity) ?? []);
  await Promise.all(chats.map((chat) => sessionFor(env, chat, bot.settings).notify(chat, told)));
}

/** A question with the buttons that decide it, and the commands for a channel that has none. */
export function decision(question: string, code: string, text: Texts, bot: Bot, channel: string): Saying {
  return {
    // No plugin may reword what an owner agrees to.
    isUnheard: true,
    markdown: `${question}\n\n${text.decideWith(prefixOf(bot.settings, channel), code)}`,
    buttons: [
      [
        { label: text.approve, command: `approve ${code}` },
        { label: text.deny, command: `deny ${code}` },
      ],
    ],
  };
}
