import type { Chat } from "nahida-sdk";
import { type Context, callChat, isRefusal } from "./api.ts";

export async function isAdmin(chat: Chat, senderId: string, context: Context): Promise<boolean> {
  // The sender is a chat. The group itself stands for its anonymous admins.
  if (senderId.startsWith("chat")) return senderId === `chat${chat.id}`;
  try {
    const { status } = await callChat(chat, context, (api, { chat_id }) =>
      api.getChatMember({ chat_id, user_id: Number(senderId) }),
    );
    return status === "creator" || status === "administrator";
  } catch (error) {
    if (isRefusal(error, 400, /(?:user|member) not found|PARTICIPANT/i)) return false;
    throw error;
  }
}
