import type { NodeInfo } from "nahida-sdk";
import { MINUTE, SECOND } from "../../../core/time.ts";
import {
  CLOSE_CODES,
  type CloseReason,
  type EdgeFrame,
  PING,
  PING_SECONDS,
  PONG,
} from "../../../protocol/frames.ts";
import { encode, ProtocolError } from "../../../protocol/wire.ts";

const SILENT_AFTER = 3 * PING_SECONDS * SECOND;
const MAX_UNASKED_PER_MINUTE = 600;

/** Kept with the socket while the object sleeps. `instance` is set by the node's hello. */
interface Attachment {
  openedAt: number;
  instance?: string;
}

/** A node's one socket: offline, then connecting, then online, until it closes or falls silent. */
export class Connection {
  readonly #ctx: DurableObjectState;
  #unasked = { since: 0, count: 0 };

  constructor(ctx: DurableObjectState) {
    this.#ctx = ctx;
  }

  accept(): Response {
    // A node that reconnects has often lost its last connection without a word.
    this.close("replaced", "Another process has connected as this node.");
    const { 0: client, 1: server } = new WebSocketPair();
    this.#ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
    this.#ctx.acceptWebSocket(server);
    server.serializeAttachment({ openedAt: Date.now() } satisfies Attachment);
    return new Response(null, { status: 101, webSocket: client });
  }

  /** Silence is noticed when the socket is next needed, so that no alarm wakes an idle node's object. */
  get socket(): WebSocket | undefined {
    const socket = this.#open();
    if (!socket || Date.now() - this.heardAt(socket) < SILENT_AFTER) return socket;
    this.close("silent", "No heartbeat has come.");
    return undefined;
  }

  /** Which run of the node's process is online, if any. */
  get instance(): string | undefined {
    const attachment: Attachment | undefined = this.socket?.deserializeAttachment();
    return attachment?.instance;
  }

  get state(): NodeInfo["state"] {
    if (this.instance) return "online";
    return this.socket ? "connecting" : "offline";
  }

  heardAt(socket: WebSocket): number {
    const { openedAt }: Attachment = socket.deserializeAttachment();
    return this.#ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? openedAt;
  }

  greet(socket: WebSocket, instance: string): void {
    socket.serializeAttachment({ openedAt: Date.now(), instance } satisfies Attachment);
  }

  /** Counts a frame that answers nothing. Each is billed, so a node in a loop is cut off. */
  countUnasked(): void {
    if (Date.now() - this.#unasked.since > MINUTE) this.#unasked = { since: Date.now(), count: 0 };
    if (++this.#unasked.count <= MAX_UNASKED_PER_MINUTE) return;
    throw new ProtocolError("too_fast", `A node may send ${MAX_UNASKED_PER_MINUTE} unasked frames a minute.`);
  }

  /** While the node is not online the frame is dropped. What is still open is sent again at its hello. */
  send(frame: EdgeFrame, bytes?: Uint8Array[]): void {
    if (this.instance) this.#open()?.send(encode(frame, bytes));
  }

  close(code: CloseReason, message: string): void {
    const socket = this.#open();
    socket?.send(encode({ type: "error", code, message }));
    socket?.close(CLOSE_CODES[code], code);
  }

  #open(): WebSocket | undefined {
    return this.#ctx.getWebSockets().find((socket) => socket.readyState === WebSocket.OPEN);
  }
}
