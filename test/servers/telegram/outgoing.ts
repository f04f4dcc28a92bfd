import { findMentions } from "./detection.ts";
import { type Entity, parseHtml } from "./html.ts";
import { badRequest } from "./refusal.ts";
import type { SentFile } from "./uploads.ts";

// biome-ignore lint/suspicious/noExplicitAny: a payload is whatever the client sent, and is checked as it is read
export type Payload = Record<string, any>;

export interface Content {
  /** As a reader sees it. For a file, its caption. */
  text: string;
  /** As it was sent, if its parse mode was HTML. */
  html?: string;
  entities: Entity[];
  /** The `@names` that Telegram would find in the text, and notify in a group. */
  mentions: string[];
  /** As they were sent, if it is a rich message. */
  blocks?: Payload[];
  file?: SentFile;
}

export interface SentMessage extends Content {
  chatId: number;
  threadId?: number;
  replyTo?: number;
  buttons: { label: string; data: string }[];
  messageId: number;
  /** `Date.now()` when it was accepted. */
  at: number;
}

export interface Draft extends Pick<SentMessage, "chatId" | "threadId" | "text" | "at"> {
  draftId: number;
  canStop: boolean;
}

const INVISIBLE = /^[\s\p{Cc}\u180e\u200b-\u200f\u202e\u2800\ufeff]*$/u;

export function readChatId(payload: Payload): number {
  if (payload.chat_id === undefined || payload.chat_id === "") throw badRequest("chat_id is empty");
  const id = Number(payload.chat_id);
  if (!Number.isSafeInteger(id) || id === 0) throw badRequest("chat not found");
  return id;
}

export function readThreadId({ message_thread_id: id }: Payload): number | undefined {
  if (id === undefined) return undefined;
  // 1 is the General topic, which is reached by giving no thread.
  if (!Number.isInteger(Number(id)) || Number(id) <= 1) throw badRequest("message thread not found");
  return Number(id);
}

export function readText(payload: Payload): Content {
  const { text: source, parse_mode: mode } = payload;
  if (typeof source !== "string" || source === "") throw badRequest("message text is empty");
  if (!source.isWellFormed() || source.includes("\0")) throw badRequest("text must be encoded in UTF-8");
  if (mode !== undefined && String(mode).toUpperCase() !== "HTML") throw badRequest("unsupported parse_mode");

  const parsed = mode ? parseHtml(source) : { text: source, entities: [] };
  if (INVISIBLE.test(parsed.text)) throw badRequest("text must be non-empty");
  // White space goes from both ends, but not from the start of an entity.
  const lead = Math.min(parsed.text.search(/[^ \n]/), parsed.entities[0]?.offset ?? Number.POSITIVE_INFINITY);
  const text = parsed.text.slice(lead).trimEnd();
  if (text.length > 4096 && [...text].length > 4096) throw badRequest("message is too long");

  const entities = parsed.entities
    .map((entity) => {
      const offset = entity.offset - lead;
      return { ...entity, offset, length: Math.min(entity.length, text.length - offset) };
    })
    .filter((entity) => entity.length > 0);
  // Telegram ignores entities past the hundredth, which loses the addresses of links.
  if (entities.length > 100) throw badRequest("more than 100 entities");
  const bytes = entities.reduce(
    (sum, { url, language }) => sum + 16 + Buffer.byteLength(url ?? language ?? ""),
    0,
  );
  if (bytes > 9500) throw badRequest("ENTITIES_TOO_LONG");
  return { text, html: mode ? source : undefined, entities, mentions: findMentions(text, entities) };
}

export function readButtons({ reply_markup: markup }: Payload): SentMessage["buttons"] {
  if (markup === undefined) return [];
  const rows = markup?.inline_keyboard;
  if (!Array.isArray(rows) || !rows.every(Array.isArray)) {
    throw badRequest('field "inline_keyboard" must be an Array of Arrays');
  }
  return rows.flat().map(({ text, callback_data: data }) => {
    if (typeof text !== "string" || text === "") throw badRequest("can't parse inline keyboard button");
    if (typeof data !== "string" || data === "" || Buffer.byteLength(data) > 64) {
      throw badRequest("BUTTON_DATA_INVALID");
    }
    return { label: text, data };
  });
}
