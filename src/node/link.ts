import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import {
  type EdgeFrame,
  edgeFrame,
  type Frame,
  type NodeFrame,
  PING,
  PING_SECONDS,
  PONG,
  SOCKET_PATH,
} from "../protocol/frames.ts";
import { decode, encode, MAX_CHUNK, MAX_JSON } from "../protocol/wire.ts";
import { explain } from "../sdk/errors.ts";
import { ApiError, refusalIn } from "./exit-codes.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
const HANDSHAKE_MS = 20_000;
/** A connection that lasts this long starts the waits afresh. */
const STEADY_MS = 10_000;
const RENEW_MS = 86_400_000;

/** Trying again cannot mend these. */
const FINAL = ["unauthorized", "revoked", "old_protocol"];
/** A late handshake of its own can displace a node once. Twice in this time, it is another process. */
const RIVAL_MS = 120_000;

export interface LinkOptions {
  url: string;
  token(): string;
  hello: Frame<"hello">;
  receive(frame: EdgeFrame, bytes: Uint8Array): void;
  /** A connection that the bot had welcomed has ended. */
  lost?(): void;
  log(line: string): void;
}

/** The node's socket to the bot, dialled again whenever it is lost. */
export class Link {
  readonly #options: LinkOptions;
  /** Set once the bot has welcomed it. */
  #socket: WebSocket | undefined;

  constructor(options: LinkOptions) {
    this.#options = options;
  }

  /** With no connection the frame is dropped. The bot asks again for what it lacks. */
  send(frame: NodeFrame, bytes?: Uint8Array[]): void {
    this.#socket?.send(encode(frame, bytes));
  }

  /** Resolves once the signal has aborted, and rejects if the bot turns the node away for good. */
  async keep(signal: AbortSignal): Promise<void> {
    let replacedAt = 0;
    let briefInARow = 0;
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = Date.now();
      const { cause, wasWelcomed } = await this.#connect(signal);
      if (wasWelcomed) this.#options.lost?.();
      if (signal.aborted) return;
      if (cause instanceof ApiError) {
        const hasRival = cause.code === "replaced" && Date.now() - replacedAt < RIVAL_MS;
        if (hasRival || FINAL.includes(cause.code))
          throw new ApiError("unauthorized", cause.message, cause.fix);
        if (cause.code === "replaced") replacedAt = Date.now();
      }
      if (wasWelcomed) {
        if (Date.now() - startedAt > STEADY_MS) briefInARow = 0;
        // The outage before it is over, so its long waits do not carry over to the next.
        failures = briefInARow++;
      }
      // The jitter keeps all the nodes of a bot from coming back at the same moment.
      const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** failures) * (0.5 + Math.random() / 2);
      this.#options.log(`Not connected: ${explain(cause)} Trying again in ${(wait / 1000).toFixed(1)} s.`);
      await sleep(wait, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Resolves when the connection has ended. */
  #connect(signal: AbortSignal): Promise<{ cause: unknown; wasWelcomed: boolean }> {
    const { url, token, hello, receive } = this.#options;
    const socket = new WebSocket(url.replace(/^http/, "ws") + SOCKET_PATH, {
      headers: { authorization: `Bearer ${token()}` },
      handshakeTimeout: HANDSHAKE_MS,
      maxPayload: MAX_CHUNK + 4 * MAX_JSON,
      perMessageDeflate: false,
    });
    let cause: unknown;
    let hasHeard = true;
    const end = (why: unknown): void => {
      cause ??= why;
      socket.terminate();
    };
    const leave = (): void => {
      socket.close(1000);
      setTimeout(end, 1000).unref();
    };
    const heartbeat = setInterval(() => {
      if (!hasHeard) end("The bot has gone silent.");
      else if (socket.readyState === WebSocket.OPEN) socket.send(PING);
      hasHeard = false;
    }, PING_SECONDS * 1000);
    const renewal = setInterval(() => this.send({ type: "renew" }), RENEW_MS);
    signal.addEventListener("abort", leave);

    socket.on("open", () => socket.send(encode(hello)));
    socket.on("error", (error) => end(`${error.message || "The bot cannot be reached"}.`));
    socket.on("unexpected-response", async (_, response) => {
      end(refusalIn(await json(response).catch(() => undefined), url, response.statusCode));
    });
    socket.on("message", (data: Buffer, isBinary) => {
      hasHeard = true;
      const message = isBinary ? data : data.toString();
      try {
        const { frame, bytes } = (message !== PONG && decode(edgeFrame, message)) || {};
        if (frame?.type === "welcome") this.#socket = socket;
        if (frame?.type === "error") end(new ApiError(frame.code, frame.message));
        else if (frame && bytes) receive(frame, bytes);
      } catch (error) {
        end(error);
      }
    });
    return new Promise((resolve) => {
      socket.on("close", () => {
        clearInterval(heartbeat);
        clearInterval(renewal);
        signal.removeEventListener("abort", leave);
        resolve({ cause: cause ?? "The connection was closed.", wasWelcomed: this.#socket === socket });
        this.#socket = undefined;
      });
    });
  }
}
