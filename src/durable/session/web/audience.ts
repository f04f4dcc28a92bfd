import type { ChatEvent } from "../../../api/routes/chat.ts";
import { MINUTE } from "../../../core/time.ts";

const MAX_SOCKETS = 20;
/** A socket is told nothing after this long, so that its reader has to prove the token or the login again. */
const LEASE = 15 * MINUTE;
const OPEN_ANOTHER = 4000;

export type SocketHost = Pick<
  DurableObjectState,
  "acceptWebSocket" | "getWebSockets" | "setWebSocketAutoResponse"
>;

/** The sockets that watch a web chat. They hibernate, and their pings wake nothing. */
export class Audience {
  readonly #host: SocketHost;

  constructor(host: SocketHost) {
    this.#host = host;
  }

  #sockets(): WebSocket[] {
    return this.#host.getWebSockets().filter(({ readyState }) => readyState === WebSocket.OPEN);
  }

  get isEmpty(): boolean {
    return this.#sockets().length === 0;
  }

  admit(first: ChatEvent[]): Response {
    const newestFirst = this.#sockets().sort((a, b) => b.deserializeAttachment() - a.deserializeAttachment());
    for (const socket of newestFirst.slice(MAX_SOCKETS - 1)) socket.close(OPEN_ANOTHER, "Too many are open.");
    const { 0: client, 1: server } = new WebSocketPair();
    this.#host.acceptWebSocket(server);
    this.#host.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    server.serializeAttachment(Date.now() + LEASE);
    for (const event of first) server.send(JSON.stringify(event));
    return new Response(null, { status: 101, webSocket: client });
  }

  tell(events: ChatEvent[]): void {
    if (events.length === 0) return;
    const frames = events.map((event) => JSON.stringify(event));
    for (const socket of this.#sockets()) {
      if (socket.deserializeAttachment() < Date.now()) socket.close(OPEN_ANOTHER, "Open another.");
      else for (const frame of frames) socket.send(frame);
    }
  }
}
