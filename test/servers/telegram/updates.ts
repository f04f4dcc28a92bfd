import type { BotStatus, Chats } from "./chats.ts";
import { detectEntities } from "./detection.ts";
import type { Draft, Payload, SentMessage } from "./outgoing.ts";

export type Person = number | { id: number; first_name?: string; language_code?: string; is_bot?: boolean };

export interface Update {
  update_id: number;
  [kind: string]: Payload[string];
}

export interface IncomingFile {
  kind: keyof typeof FILE_FIELDS;
  bytes: Uint8Array;
  name?: string;
  mime?: string;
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
  /** Its bytes can be downloaded. */
  file?: IncomingFile;
  updateId?: number;
  /** Any other field of a Message, which wins over what is computed. */
  [field: string]: unknown;
}

const SIZE = { width: 512, height: 512 };
const FILE_FIELDS = {
  document: {},
  voice: { duration: 3, mime_type: "audio/ogg" },
  audio: { duration: 3, mime_type: "audio/mpeg" },
  video: { ...SIZE, duration: 3, mime_type: "video/mp4" },
  animation: { ...SIZE, duration: 3, mime_type: "video/mp4" },
  video_note: { length: 240, duration: 3 },
  sticker: { ...SIZE, type: "regular", emoji: "👍", is_animated: false, is_video: false },
};

const now = () => Math.floor(Date.now() / 1000);

function withText(message: Payload, text: string | undefined): Payload {
  if (text === undefined) return message;
  const entities = detectEntities(text);
  const isCaption = ["photo", ...Object.keys(FILE_FIELDS)].some((kind) => kind in message);
  return isCaption
    ? { ...message, caption: text, caption_entities: entities }
    : { ...message, text, entities };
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
  readonly #chats: Chats;
  readonly #lastMessageIds = new Map<number, number>();
  #lastUpdateId = 700_000;

  constructor(bot: Payload, chats: Chats) {
    this.#chats = chats;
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
      ...this.#contentOf(sent),
    };
  }

  message({ from, text, chat, topic, replyTo, photo, file, updateId, ...extra }: MessageOptions): Update {
    const user = userOf(from);
    const chatId = chat ?? user.id;
    const place = placeOf(chatId, topic);
    const date = now();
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
    if (file) message[file.kind] = this.#file(file);
    if (file?.kind === "animation") message.document = message.animation;
    return {
      update_id: updateId ?? ++this.#lastUpdateId,
      message: { ...withText({ ...message, ...extra }, text), ...extra },
    };
  }

  /** One update for each photo, with the caption on the first. */
  album({ photos, text, ...rest }: MessageOptions & { photos: Uint8Array[] }): Update[] {
    const media_group_id = `13${this.#lastUpdateId}`;
    return photos.map((photo, index) =>
      this.message({ ...rest, photo, media_group_id, text: index === 0 ? text : undefined }),
    );
  }

  /** The sender changes the text or caption of the message in an earlier update. */
  edit(original: Update, text: string): Update {
    const message = withText(original.message ?? original.edited_message, text);
    return { update_id: ++this.#lastUpdateId, edited_message: { ...message, edit_date: now() } };
  }

  /** A group becomes a supergroup. From now on calls to its old id are refused. */
  migrate({ from, chat, to }: { from: Person; chat: number; to: number }): [inOld: Update, inNew: Update] {
    this.#chats.get(chat).movedTo = to;
    const inOld = this.message({ from, chat, migrate_to_chat_id: to });
    inOld.message.chat.type = "group";
    return [inOld, this.message({ from, chat: to, migrate_from_chat_id: chat })];
  }

  /** Changes the bot's standing in a chat. `kicked` in a private chat is a block. Calls are refused to match. */
  membership({ from, chat, status }: { from: Person; chat?: number; status: BotStatus }): Update {
    const user = userOf(from);
    const state = this.#chats.get(chat ?? user.id);
    const my_chat_member = {
      ...placeOf(chat ?? user.id, undefined),
      from: user,
      date: now(),
      old_chat_member: { user: this.#bot, status: state.status },
      new_chat_member: { user: this.#bot, status },
    };
    state.status = status;
    return { update_id: ++this.#lastUpdateId, my_chat_member };
  }

  /** A press of a draft's stop button. */
  stop({ chatId, threadId, draftId, canStop }: Draft): Update {
    if (!canStop) throw new Error("The draft has no stop button.");
    const stopped = { ...placeOf(chatId, undefined), message_thread_id: threadId, draft_id: draftId };
    return { update_id: ++this.#lastUpdateId, stopped_message_generation: stopped };
  }

  press({ from, message, data }: { from: Person; message: SentMessage; data: string }): Update {
    const update_id = ++this.#lastUpdateId;
    const id = `44${update_id}`;
    this.openQueries.add(id);
    const query = { id, from: userOf(from), message: this.botMessage(message), chat_instance: "1", data };
    return { update_id, callback_query: query };
  }

  #contentOf({ text, entities, blocks, file }: SentMessage): Payload {
    if (blocks) return { rich_message: { blocks } };
    if (!file) return { text, entities: entities.length > 0 ? entities : undefined };
    const { form, name, bytes } = file;
    const media = form === "photo" ? [this.#photoSize(bytes, 1280)] : this.#file({ kind: form, name, bytes });
    return { [form]: media, caption: text || undefined };
  }

  #keep(kind: string, bytes: Uint8Array) {
    const id = `${kind}-${this.files.size + 1}`;
    this.files.set(id, bytes);
    return { file_id: id, file_unique_id: `unique-${id}`, file_size: bytes.length };
  }

  #file({ kind, bytes, name, mime }: IncomingFile) {
    return {
      ...FILE_FIELDS[kind],
      ...this.#keep(kind, bytes),
      file_name: name,
      ...(mime && { mime_type: mime }),
    };
  }

  #photoSize(bytes: Uint8Array, width: number) {
    return { ...this.#keep("photo", bytes), width, height: width };
  }
}
