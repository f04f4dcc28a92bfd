import { detectEntities } from "./detection.ts";
import type { Payload, SentMessage } from "./outgoing.ts";

export type Person = number | { id: number; first_name?: string; language_code?: string; is_bot?: boolean };

export interface Update {
  update_id: number;
  [kind: string]: Payload[string];
}

export interface MessageOptions {
  from: Person;
  /** The caption, if there is a photo or a document. */
  text?: string;
  /** Negative for a supergroup. The sender's private chat by default. */
  chat?: number;
  topic?: number;
  replyTo?: SentMessage;
  photo?: Uint8Array;
  updateId?: number;
  /** Any other field of a Message, which wins over what is computed. */
  [field: string]: unknown;
}

function userOf(person: Person) {
  const user = typeof person === "number" ? { id: person } : person;
  return { is_bot: false, first_name: `User ${user.id}`, ...user };
}

function placeOf(chatId: number, topic: number | undefined) {
  const chat =
    chatId < 0
      ? { id: chatId, type: "supergroup", title: `Group ${-chatId}`, is_forum: topic ? true : undefined }
      : { id: chatId, type: "private", first_name: `User ${chatId}` };
  return topic ? { chat, message_thread_id: topic, is_topic_message: true } : { chat };
}

/** Builds updates as Telegram would send them, and remembers what the bot may then refer to. */
export class Updates {
  readonly files = new Map<string, Uint8Array>();
  readonly openQueries = new Set<string>();
  readonly #bot: Payload;
  readonly #lastMessageIds = new Map<number, number>();
  #lastUpdateId = 700_000;

  constructor(bot: Payload) {
    this.#bot = bot;
  }

  nextMessageId(chatId: number): number {
    // Above the ids that tests give to topics, which are message ids too.
    const id = (this.#lastMessageIds.get(chatId) ?? 1000) + 1;
    this.#lastMessageIds.set(chatId, id);
    return id;
  }

  hasMessage(chatId: number, id: number): boolean {
    return id > 1000 && id <= (this.#lastMessageIds.get(chatId) ?? 0);
  }

  /** One of the bot's messages, in the Bot API's form. */
  botMessage(sent: SentMessage) {
    return {
      message_id: sent.messageId,
      from: this.#bot,
      ...placeOf(sent.chatId, sent.threadId),
      date: Math.floor(sent.at / 1000),
      text: sent.text,
      entities: sent.entities.length > 0 ? sent.entities : undefined,
    };
  }

  message({ from, text, chat, topic, replyTo, photo, updateId, ...extra }: MessageOptions): Update {
    const user = userOf(from);
    const chatId = chat ?? user.id;
    const place = placeOf(chatId, topic);
    const date = Math.floor(Date.now() / 1000);
    const message: Payload = { message_id: this.nextMessageId(chatId), from: user, ...place, date };

    if (replyTo) {
      message.reply_to_message = this.botMessage(replyTo);
      if (chatId < 0) message.message_thread_id ??= replyTo.messageId;
    } else if (topic) {
      const created = { name: `Topic ${topic}`, icon_color: 7322096 };
      message.reply_to_message = {
        message_id: topic,
        from: user,
        ...place,
        date,
        forum_topic_created: created,
      };
    }
    if (photo) message.photo = [this.#photoSize(photo.subarray(0, 16), 90), this.#photoSize(photo, 1280)];
    if (text !== undefined) {
      const isCaption =
        photo || ["document", "video", "audio", "voice", "animation"].some((kind) => kind in extra);
      message[isCaption ? "caption" : "text"] = text;
      message[isCaption ? "caption_entities" : "entities"] = detectEntities(text);
    }
    return { update_id: updateId ?? ++this.#lastUpdateId, message: { ...message, ...extra } };
  }

  press({ from, message, data }: { from: Person; message: SentMessage; data: string }): Update {
    const update_id = ++this.#lastUpdateId;
    const id = `44${update_id}`;
    this.openQueries.add(id);
    const query = { id, from: userOf(from), message: this.botMessage(message), chat_instance: "1", data };
    return { update_id, callback_query: query };
  }

  #photoSize(bytes: Uint8Array, width: number) {
    const id = `photo-${this.files.size + 1}`;
    this.files.set(id, bytes);
    return { file_id: id, file_unique_id: `unique-${id}`, file_size: bytes.length, width, height: width };
  }
}
