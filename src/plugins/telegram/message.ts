import type { ChannelEvent, Chat, IncomingMessage } from "nahida-sdk";
import { isOwnUsername } from "./account.ts";
import type { Context } from "./api.ts";
import { attachmentOf } from "./attachment.ts";
import { botIdOf } from "./config.ts";
import { describeMedia, textOf, wordsOf } from "./content.ts";
import { senderOf, senderOfOrigin } from "./people.ts";
import type { Entity, Message, Place } from "./update-schema.ts";

export interface Ignored {
  type: "ignored";
  reason: string;
}

const COMMAND_FOR_BOT = /^(\/\w+)@(\w+)(?=\s|$)/;
const START = /^\/start(?:\s+|$)/;

export function chatOf({ chat, is_topic_message, message_thread_id }: Place): Chat | undefined {
  const isGroup = (chat.type === "group" || chat.type === "supergroup") && !chat.is_direct_messages;
  if (!isGroup && chat.type !== "private") return undefined;
  const base: Chat = { channel: "telegram", id: String(chat.id), kind: isGroup ? "group" : "private" };
  // A plain chain of replies has a thread id too.
  return is_topic_message && message_thread_id ? { ...base, topic: String(message_thread_id) } : base;
}

function repliedTo({ external_reply, reply_to_message }: Message) {
  // In a topic, a message that replies to nothing comes as a reply to the topic's creation.
  return external_reply ?? (reply_to_message?.forum_topic_created ? undefined : reply_to_message);
}

function quoteOf(message: Message, botId: number): IncomingMessage["quote"] {
  const quoted = repliedTo(message);
  if (!quoted) return undefined;
  const text = message.quote?.text ?? [describeMedia(quoted), textOf(quoted)].filter(Boolean).join(" ");
  if ("origin" in quoted) return { sender: senderOfOrigin(quoted.origin), text };
  const sender = senderOf(quoted) ?? senderOfOrigin({});
  return sender.id === String(botId) ? { text } : { sender, text };
}

async function mentionsBot(entity: Entity, text: string, context: Context): Promise<boolean> {
  if (entity.type === "text_mention") return entity.user?.id === botIdOf(context.config);
  if (entity.type !== "mention") return false;
  return isOwnUsername(text.slice(entity.offset + 1, entity.offset + entity.length), context);
}

/** The words without the mention that leads them, and whether the message is for the bot. */
async function readWords(
  message: Message,
  alreadyAddressed: boolean,
  context: Context,
): Promise<{ words: string; addressed: boolean }> {
  const { text, entities } = wordsOf(message);
  for (const entity of entities) {
    if (alreadyAddressed && entity.offset > 0) break;
    if (!(await mentionsBot(entity, text, context))) continue;
    const words =
      entity.offset > 0 ? textOf(message) : textOf(message, entity.length).replace(/^[,:，：]?\s*/, "");
    return { words, addressed: true };
  }
  return { words: textOf(message), addressed: alreadyAddressed };
}

/** Rejects only if the bot's username is needed and Telegram does not give it. */
export async function eventOf(
  message: Message,
  { key, edited }: { key: string; edited?: true },
  context: Context,
): Promise<ChannelEvent | Ignored> {
  const chat = chatOf(message);
  if (!chat) return { type: "ignored", reason: "It is from a channel or a channel's direct messages." };
  const sender = senderOf(message);
  if (!sender) return { type: "ignored", reason: "It has no sender." };
  // Only a group's admins can write in its name.
  if (message.sender_chat) sender.isAdmin = message.sender_chat.id === message.chat.id;
  if (edited && message.location) return { type: "ignored", reason: "It is a live location that has moved." };
  const media = describeMedia(message);
  if (!media && !wordsOf(message).text) {
    return { type: "ignored", reason: "It is a service message, or of a kind that the bot does not read." };
  }

  const quote = quoteOf(message, botIdOf(context.config));
  const repliesToBot = quote !== undefined && quote.sender === undefined;
  let { words, addressed } = await readWords(message, chat.kind === "private" || repliesToBot, context);

  // A forwarded command is someone else's words, not an order from whoever passed it on.
  const forwardedFrom = message.forward_origin && senderOfOrigin(message.forward_origin).name;
  const isOwnWords = forwardedFrom === undefined;
  const namedBot = isOwnWords ? COMMAND_FOR_BOT.exec(words)?.[2] : undefined;
  if (namedBot) {
    if (!(await isOwnUsername(namedBot, context))) {
      return { type: "ignored", reason: "It is a command for another bot." };
    }
    words = words.replace(COMMAND_FOR_BOT, "$1");
    addressed = true;
  }

  // An ephemeral message has the id 0, and cannot be quoted.
  const base = { key, chat, sender, messageId: message.message_id ? String(message.message_id) : undefined };
  // The client's Start button sends `/start`, whatever prefix the bot's commands have.
  if (isOwnWords && START.test(words)) {
    if (edited) return { type: "ignored", reason: "It is an edit of a command." };
    return { ...base, type: "command", line: words.replace(START, "start ").trimEnd() };
  }

  const own = attachmentOf(message);
  const text = own?.kind === "image" && words ? words : [media, words].filter(Boolean).join(" ");
  // In a group, replying to a photo or a file is how one asks the bot about it.
  const attachment = own ?? attachmentOf(repliedTo(message) ?? {});
  return {
    ...base,
    type: "message",
    text: text || "[mention]",
    sentAt: (message.edit_date ?? message.date) * 1000,
    addressed,
    quote,
    forwardedFrom,
    attachments: attachment && [attachment],
    album: message.media_group_id,
    edited,
  };
}
