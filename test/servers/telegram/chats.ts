import { isDeepStrictEqual } from "node:util";
import { type Content, type Payload, readChatId, type SentMessage } from "./outgoing.ts";
import { badRequest, Refusal } from "./refusal.ts";

export type BotStatus = "member" | "administrator" | "left" | "kicked";
export type MemberStatus = BotStatus | "creator";

export class FakeChat {
  /** The bot's messages as they were first sent. */
  readonly messages: SentMessage[] = [];
  /** Those that are still there, as they read now. */
  readonly shown = new Map<number, SentMessage>();
  readonly waiters = new Set<() => void>();
  readonly members = new Map<number, MemberStatus>();
  status: BotStatus = "member";
  movedTo: number | undefined;

  edited(messageId: unknown, content: Content & Pick<SentMessage, "buttons">): SentMessage {
    const old = this.shown.get(Number(messageId));
    if (!old) throw badRequest("message to edit not found");
    if (old.file) throw badRequest("there is no text in the message to edit");
    const look = ({ text, entities, blocks, buttons }: typeof content) => [text, entities, blocks, buttons];
    if (isDeepStrictEqual(look(old), look(content))) {
      throw badRequest(
        "message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message",
      );
    }
    return { ...old, html: undefined, blocks: undefined, ...content, at: Date.now() };
  }
}

export class Chats {
  readonly #chats = new Map<number, FakeChat>();

  get(id: number): FakeChat {
    const chat = this.#chats.get(id) ?? new FakeChat();
    this.#chats.set(id, chat);
    return chat;
  }

  /** The id of the chat that a call names, if the bot can still reach it. */
  reach(payload: Payload): number {
    const id = readChatId(payload);
    const { status, movedTo } = this.get(id);
    if (movedTo) {
      const reason = "Bad Request: group chat was upgraded to a supergroup chat";
      throw new Refusal(400, reason, { migrate_to_chat_id: movedTo });
    }
    if (status === "left") throw new Refusal(403, "Forbidden: bot is not a member of the supergroup chat");
    if (status !== "kicked") return id;
    const reason = id < 0 ? "was kicked from the supergroup chat" : "was blocked by the user";
    throw new Refusal(403, `Forbidden: bot ${reason}`);
  }
}
