import { ChannelError, type Chat, type Part, type Previews } from "nahida-sdk";
import { type Context, callChat, isRefusal } from "./api.ts";
import type { Config } from "./config.ts";
import { createMessage, deleteMessage, editMessage } from "./messages.ts";
import { bodyOf } from "./send.ts";

/** Settings whose server does not know drafts. It is asked again once they are loaded anew. */
const withoutDrafts = new WeakSet<Config>();

async function showDraft(chat: Chat, part: Part, draft: number, context: Context): Promise<undefined> {
  try {
    await callChat(chat, context, (api, place) =>
      api.sendMessageDraft({ ...place, ...bodyOf(chat, part), draft_id: draft, can_stop: true }),
    );
  } catch (error) {
    if (!isRefusal(error, 404)) throw error;
    withoutDrafts.add(context.config);
    throw new ChannelError("This Bot API server does not know drafts.", { permanent: true });
  }
}

/** Drafts exist in private chats only. In a group a preview is a message, which the answer then replaces. */
export const previews: Previews<Config> = {
  isOn: (chat, config) => config.streaming && (chat.kind === "group" || !withoutDrafts.has(config)),
  async show(chat, part, draft, context) {
    if (chat.kind === "private") return showDraft(chat, part, draft, context);
    if (!part.replaces) return createMessage(chat, bodyOf(chat, part), part, context);
    await editMessage(chat, part.replaces, bodyOf(chat, part), part, context);
    return part.replaces;
  },
  retract: deleteMessage,
};
