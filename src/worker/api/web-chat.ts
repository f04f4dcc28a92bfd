import { type ChannelEvent, type Chat, InputError, WEB_CHANNEL } from "nahida-sdk";
import { CHAT_NAME, type ChatFile, MAIN_CHAT } from "../../api/routes/chat.ts";
import { ADMIN_SENDER, kindOfFile, webChat } from "../../core/web-chat.ts";
import { freshBot, recentBot } from "../../durable/current-bot.ts";
import { type Env, type SessionStub, sessionFor } from "../../durable/env.ts";
import type { Bot } from "../../host/bot.ts";
import { HttpError } from "../errors.ts";

export interface WebChat {
  bot: Bot;
  chat: Chat;
  session: SessionStub;
}

export async function openChat(env: Env, name: string): Promise<WebChat> {
  if (!CHAT_NAME.test(name))
    throw new InputError("A chat's name has up to 40 lower case letters, digits and -, and no - first.");
  const isOn = ({ registry }: Bot): boolean => registry.channels.has(WEB_CHANNEL);
  const recent = await recentBot(env);
  const bot = isOn(recent) ? recent : await freshBot(env);
  if (!isOn(bot)) throw new HttpError(404, "not_found", "The web chat is off.", "Enable the plugin webchat.");
  const chat = webChat(name === MAIN_CHAT ? undefined : name);
  return { bot, chat, session: sessionFor(env, chat, bot.settings) };
}

export interface Said {
  key: string;
  text: string;
  files: ChatFile[];
  language?: string;
}

export function messageIn(chat: Chat, { key, text, files, language }: Said): ChannelEvent {
  if (text.trim() === "" && files.length === 0) throw new InputError("A message needs text or a file.");
  return {
    type: "message",
    key,
    chat,
    sender: { ...ADMIN_SENDER, language },
    text: text.toWellFormed(),
    sentAt: Date.now(),
    addressed: true,
    attachments: files.map(({ id, name, bytes }) => ({ kind: kindOfFile(name), ref: id, name, bytes })),
  };
}

/** The largest file of this name that the chat takes. */
export function mostBytes({ settings }: Bot, name: string): number {
  return settings[kindOfFile(name) === "image" ? "images" : "files"].maxBytes;
}
