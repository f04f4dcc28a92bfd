import type { InboundContext, Socket } from "nahida-sdk";
import { sessionIdOf } from "../../core/access.ts";
import { withTimeout } from "../../core/time.ts";
import type { Owned } from "../../host/registry.ts";
import { lastPlugins, logOf, recentBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { inboundContext } from "../inbound.ts";
import { KeptFrames } from "./kept-frames.ts";

const MAX_FRAME = 4_000_000;
const MAX_IN_LINE = 1000;
const HANDLE_SECONDS = 50;

export type SocketAnswer = { status: "answered"; frame: string } | { status: "unconnected" | "unanswered" };

export interface SocketCall {
  id: string;
  frame: string;
  timeoutSeconds: number;
}

/** A socket that a plugin has registered, and a server such as OneBot has dialled. */
export class PluginSocket {
  readonly #ctx: DurableObjectState;
  readonly #env: Env;
  readonly #kept: KeptFrames;
  /** A call keeps the object awake, so these need no storage. */
  readonly #calls = new Map<string, { on: WebSocket; settle(answer: SocketAnswer): void }>();
  readonly #chats = new Map<string, Promise<void>>();
  #line: Promise<void> = Promise.resolve();
  #inLine = 0;

  constructor(ctx: DurableObjectState, env: Env) {
    this.#ctx = ctx;
    this.#env = env;
    this.#kept = new KeptFrames(ctx.storage);
  }

  accept(): Response {
    // A server that reconnects has often lost its last connection without a word.
    for (const earlier of this.#ctx.getWebSockets())
      this.#drop(earlier, "Another connection has taken its place.");
    const { 0: client, 1: server } = new WebSocketPair();
    this.#ctx.acceptWebSocket(server);
    logOf(this.#env).info("socket.connected", { path: this.#ctx.id.name });
    return new Response(null, { status: 101, webSocket: client });
  }

  async call({ id, frame, timeoutSeconds }: SocketCall): Promise<SocketAnswer> {
    const on = this.#ctx.getWebSockets().find((socket) => socket.readyState === WebSocket.OPEN);
    if (!on) return { status: "unconnected" };
    const { promise, resolve } = Promise.withResolvers<SocketAnswer>();
    this.#calls.set(id, { on, settle: resolve });
    try {
      on.send(frame);
      return await withTimeout(timeoutSeconds, undefined, () => promise);
    } catch {
      return { status: "unanswered" };
    } finally {
      this.#calls.delete(id);
    }
  }

  async receive(_socket: WebSocket, frame: string | ArrayBuffer): Promise<void> {
    const log = logOf(this.#env).with({ path: this.#ctx.id.name });
    if (typeof frame !== "string" || frame.length > MAX_FRAME || this.#inLine >= MAX_IN_LINE) {
      return log.warn("frame.dropped", { reason: "It is binary or too long, or too many are waiting." });
    }
    const id = this.#socket().item.answers(frame);
    if (id !== undefined) return this.#calls.get(id)?.settle({ status: "answered", frame });

    // The next frame starts once this one's event is in its chat's line, so that a slow chat holds up no other.
    const [earlier, passed] = [this.#line, Promise.withResolvers<void>()];
    this.#line = passed.promise;
    this.#inLine++;
    try {
      await earlier;
      await this.#handle(frame, passed.resolve);
    } catch (error) {
      log.error("frame.failed", { error, kept: this.#kept.add(frame) });
    } finally {
      this.#inLine--;
      passed.resolve();
    }
  }

  closed(socket: WebSocket): void {
    logOf(this.#env).info("socket.closed", { path: this.#ctx.id.name });
    this.#drop(socket, "Closed.");
  }

  alarm(): Promise<void> {
    return this.#kept.retry((frame) => this.#handle(frame), logOf(this.#env));
  }

  #drop(socket: WebSocket, reason: string): void {
    for (const call of this.#calls.values()) if (call.on === socket) call.settle({ status: "unanswered" });
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000, reason);
  }

  #socket(): Owned<Socket> {
    const socket = lastPlugins(this.#env).all.sockets.get(this.#ctx.id.name ?? "");
    if (!socket) throw new Error(`No plugin has the socket ${this.#ctx.id.name}.`);
    return socket;
  }

  async #handle(frame: string, onReceive?: () => void): Promise<void> {
    const bot = await recentBot(this.#env);
    const { plugin, item } = this.#socket();
    if (!bot.registry.plugins.includes(plugin)) throw new Error(`The plugin ${plugin.id} is not enabled.`);
    await withTimeout(HANDLE_SECONDS, undefined, (signal) => {
      const context = inboundContext(this.#env, bot, plugin, signal);
      const receive: InboundContext["receive"] = (event) => {
        onReceive?.();
        return this.#inOrder(sessionIdOf(event.chat), () => context.receive(event));
      };
      return item.handle(frame, { ...context, receive });
    });
  }

  #inOrder(session: string, work: () => Promise<void>): Promise<void> {
    const turn = (this.#chats.get(session) ?? Promise.resolve()).then(work, work);
    this.#chats.set(session, turn);
    return turn.finally(() => this.#chats.get(session) === turn && this.#chats.delete(session));
  }
}
