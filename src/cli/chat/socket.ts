import { once } from "node:events";
import WebSocket from "ws";
import type { Dial } from "../../api/following.ts";
import { watchChat } from "../../api/routes/chat.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { explain } from "../../sdk/errors.ts";
import type { Api } from "../api.ts";

const PING_EVERY_MS = 30_000;

export function dialler(api: Api, chat: string): Dial {
  return async (after, { frame, closed }) => {
    const { url, headers } = api.socketRequest(watchChat, { chat, after });
    const socket = new WebSocket(url, { headers, handshakeTimeout: PING_EVERY_MS });
    let isAlive = true;
    socket.on("message", (data) => {
      isAlive = true;
      frame(String(data));
    });
    // A close follows every error.
    socket.on("error", () => undefined).on("close", closed);
    await once(socket, "open").catch(async (error: unknown) => {
      // The same request with no upgrade says what is wrong.
      await api.call(watchChat, { chat });
      throw new ApiError("unreachable", `${api.url} opened no WebSocket (${explain(error)}).`);
    });
    const pings = setInterval(() => {
      if (isAlive) socket.send("ping");
      else socket.terminate();
      isAlive = false;
    }, PING_EVERY_MS);
    return {
      close() {
        clearInterval(pings);
        socket.terminate();
      },
    };
  };
}
