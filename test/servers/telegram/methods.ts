import type { Delivery } from "./delivery.ts";
import {
  type Payload,
  readButtons,
  readChatId,
  readText,
  readThreadId,
  type SentMessage,
} from "./outgoing.ts";
import { badRequest } from "./refusal.ts";
import type { Updates } from "./updates.ts";

type Method = (payload: Payload, onHangUp: (listener: () => void) => void) => unknown;

interface World {
  me: Payload;
  updates: Updates;
  delivery: Delivery;
  countMessage: ((chatId: number) => void) | undefined;
  accept(message: SentMessage): void;
}

const CHAT_ACTION =
  /^(?:typing|choose_sticker|find_location|upload_(?:photo|document)|(?:record|upload)_(?:video|voice|video_note))$/;

/** The Bot API methods that the server knows. Each returns its result or throws a `Refusal`. */
export function createMethods({ me, updates, delivery, countMessage, accept }: World): Map<string, Method> {
  const methods: Record<string, Method> = {
    getMe: () => ({ ...me, can_join_groups: true, can_read_all_group_messages: false }),
    getUpdates: (payload, onHangUp) => delivery.getUpdates(payload, onHangUp),
    getWebhookInfo: () => delivery.getWebhookInfo(),
    setWebhook: (payload) => delivery.setWebhook(payload),
    deleteWebhook: ({ drop_pending_updates }) => delivery.setWebhook({ drop_pending_updates }),

    sendMessage(payload) {
      const chatId = readChatId(payload);
      const content = {
        threadId: readThreadId(payload),
        ...readText(payload),
        buttons: readButtons(payload),
      };
      const reply = payload.reply_parameters;
      if (reply && !Number.isInteger(reply.message_id))
        throw badRequest('field "message_id" must be a Number');
      const replyTo = reply && updates.hasMessage(chatId, reply.message_id) ? reply.message_id : undefined;
      if (reply && !replyTo && !reply.allow_sending_without_reply) {
        throw badRequest("message to be replied not found");
      }
      countMessage?.(chatId);
      const message = {
        chatId,
        ...content,
        replyTo,
        messageId: updates.nextMessageId(chatId),
        at: Date.now(),
      };
      accept(message);
      return updates.botMessage(message);
    },

    sendChatAction(payload) {
      readChatId(payload);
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
        file_path: `photos/${id}.jpg`,
      };
    },
  };
  return new Map(Object.entries(methods));
}
