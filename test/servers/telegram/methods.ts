import type { Chats } from "./chats.ts";
import type { Delivery } from "./delivery.ts";
import type { Menus } from "./menus.ts";
import {
  type Content,
  type Draft,
  type Payload,
  readButtons,
  readText,
  readThreadId,
  type SentMessage,
} from "./outgoing.ts";
import { badRequest } from "./refusal.ts";
import { readRichMessage } from "./rich.ts";
import type { Updates } from "./updates.ts";
import { FORMS, readUpload } from "./uploads.ts";

type Method = (payload: Payload, onHangUp: (listener: () => void) => void) => unknown;

interface World {
  me: Payload;
  updates: Updates;
  delivery: Delivery;
  chats: Chats;
  menus: Menus;
  sent: SentMessage[];
  edits: SentMessage[];
  drafts: Draft[];
  /** Telegram gives no figures for edits and drafts, which draw 429s too. Here each counts as a message. */
  countMessage: ((chatId: number) => void) | undefined;
}

const CHAT_ACTION =
  /^(?:typing|choose_sticker|find_location|upload_(?:photo|document)|(?:record|upload)_(?:video|voice|video_note))$/;

/** The Bot API methods that the server knows. Each returns its result or throws a `Refusal`. */
export function createMethods(world: World): Map<string, Method> {
  const { me, updates, delivery, chats, menus, countMessage } = world;

  function send(payload: Payload, read: (payload: Payload) => Content) {
    const chatId = chats.reach(payload);
    const content = { threadId: readThreadId(payload), ...read(payload), buttons: readButtons(payload) };
    const reply = payload.reply_parameters;
    if (reply && !Number.isInteger(reply.message_id)) throw badRequest('field "message_id" must be a Number');
    const replyTo = reply && updates.hasMessage(chatId, reply.message_id) ? reply.message_id : undefined;
    if (reply && !replyTo && !reply.allow_sending_without_reply) {
      throw badRequest("message to be replied not found");
    }
    countMessage?.(chatId);
    const message = { chatId, ...content, replyTo, messageId: updates.nextMessageId(chatId), at: Date.now() };
    const chat = chats.get(chatId);
    world.sent.push(message);
    chat.messages.push(message);
    chat.shown.set(message.messageId, message);
    for (const check of chat.waiters) check();
    return updates.botMessage(message);
  }

  const methods: Record<string, Method> = {
    getMe: () => ({ ...me, can_join_groups: true, can_read_all_group_messages: false }),
    getUpdates: (payload, onHangUp) => delivery.getUpdates(payload, onHangUp),
    getWebhookInfo: () => delivery.getWebhookInfo(),
    setWebhook: (payload) => delivery.setWebhook(payload),
    deleteWebhook: ({ drop_pending_updates }) => delivery.setWebhook({ drop_pending_updates }),
    setMyCommands: (payload) => menus.set(payload),
    deleteMyCommands: (payload) => menus.delete(payload),
    sendMessage: (payload) => send(payload, readText),
    sendRichMessage: (payload) => send(payload, readRichMessage),

    sendMessageDraft(payload) {
      const chatId = chats.reach(payload);
      const { draft_id: draftId, can_stop: canStop = false } = payload;
      if (chatId < 0) throw badRequest("TEXTDRAFT_PEER_INVALID");
      if (!Number.isSafeInteger(draftId) || draftId === 0) throw badRequest("RANDOM_ID_INVALID");
      const threadId = readThreadId(payload);
      const text = payload.text ? readText(payload).text : "";
      countMessage?.(chatId);
      world.drafts.push({ chatId, threadId, draftId, text, canStop, at: Date.now() });
      return true;
    },

    editMessageText(payload) {
      const chatId = chats.reach(payload);
      const chat = chats.get(chatId);
      const content = payload.rich_message ? readRichMessage(payload) : readText(payload);
      const message = chat.edited(payload.message_id, { ...content, buttons: readButtons(payload) });
      countMessage?.(chatId);
      chat.shown.set(message.messageId, message);
      world.edits.push(message);
      return updates.botMessage(message);
    },

    deleteMessage(payload) {
      if (chats.get(chats.reach(payload)).shown.delete(Number(payload.message_id))) return true;
      throw badRequest("message to delete not found");
    },

    getChatMember(payload) {
      const { members } = chats.get(chats.reach(payload));
      const id = payload.user_id;
      if (!Number.isSafeInteger(id) || id <= 0) throw badRequest("invalid user_id specified");
      return { status: members.get(id) ?? "member", user: { id, is_bot: false, first_name: `User ${id}` } };
    },

    sendChatAction(payload) {
      chats.reach(payload);
      if (!CHAT_ACTION.test(payload.action)) throw badRequest("wrong parameter action in request");
      return true;
    },

    answerCallbackQuery({ callback_query_id: id }) {
      if (updates.openQueries.delete(id)) return true;
      throw badRequest("query is too old and response timeout expired or query ID is invalid");
    },

    getFile({ file_id: id }) {
      const bytes = updates.files.get(id);
      if (!bytes) throw badRequest("invalid file_id");
      if (bytes.length > 20 * 1024 * 1024) throw badRequest("file is too big");
      return {
        file_id: id,
        file_unique_id: `unique-${id}`,
        file_size: bytes.length,
        file_path: `files/${id}`,
      };
    },
  };
  for (const form of FORMS) {
    const name = `send${form.charAt(0).toUpperCase()}${form.slice(1)}`;
    methods[name] = (payload) => send(payload, () => readUpload(form, payload));
  }
  return new Map(Object.entries(methods));
}
