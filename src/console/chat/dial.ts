import type { Dial } from "../../api/following.ts";
import { watchChat } from "../../api/routes/chat.ts";
import { api, noticeLogout } from "../api.ts";

const PING_MS = 30_000;

export function dialler(chat: string): Dial {
  return async (after, { frame, closed }) => {
    const socket = new WebSocket(
      location.origin.replace(/^http/, "ws") + api.href(watchChat, { chat, after }),
    );
    let isHeard = true;
    socket.onmessage = ({ data }) => {
      isHeard = true;
      frame(data);
    };
    const isOpen = await new Promise((resolve) => {
      socket.onopen = () => resolve(true);
      socket.onclose = () => resolve(false);
    });
    if (!isOpen) {
      // A browser is not told why a socket was refused, but the same address answers a plain request.
      await api.call(watchChat, { chat }).catch((error: unknown) => {
        noticeLogout(error);
        throw error;
      });
      throw new Error("The bot answers, but its WebSocket could not be opened.");
    }
    socket.onclose = closed;
    // A socket that a sleeping phone has lost never says so.
    const pings = setInterval(() => {
      if (!isHeard) return closed();
      isHeard = false;
      socket.send("ping");
    }, PING_MS);
    return {
      close() {
        clearInterval(pings);
        socket.onmessage = null;
        socket.close();
      },
    };
  };
}
