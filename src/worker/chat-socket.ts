import { API_ROOT } from "../api/route.ts";
import { sessionIdOf } from "../core/access.ts";
import { webChat } from "../core/web-chat.ts";
import { recentBot } from "../durable/current-bot.ts";
import { type Env, sessionFor } from "../durable/env.ts";
import { serveAdmin } from "./admin.ts";

export const CHAT_SOCKET = `${API_ROOT}/chats/:chat/socket`;

/** The API checks the request. The socket then goes straight to the session, so that nothing else stays awake. */
export async function serveChatSocket(env: Env, request: Request): Promise<Response> {
  const checked = await serveAdmin(env, request);
  if (!checked.ok || request.headers.get("upgrade")?.toLowerCase() !== "websocket") return checked;
  const { session } = await checked.json<{ session: string }>();
  const chat = webChat(session.slice(sessionIdOf(webChat(undefined)).length + 1));
  return sessionFor(env, chat, (await recentBot(env)).settings).fetch(request);
}
