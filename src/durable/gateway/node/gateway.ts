import type { NodeInfo } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import { withTimeout } from "../../../core/time.ts";
import { type Description, description, type Frame, nodeFrame, PROTOCOL } from "../../../protocol/frames.ts";
import { decode, encode, ProtocolError } from "../../../protocol/wire.ts";
import { type Actor, forAudit } from "../../audit.ts";
import { logOf, recentBot } from "../../current-bot.ts";
import type { Env } from "../../env.ts";
import { RelayedEvents } from "../relay/events.ts";
import { RelayedRequests } from "../relay/requests.ts";
import { type CallOrder, Calls, failure, OFFLINE, type Order, type Reply, summaryOf } from "./calls.ts";
import { Connection } from "./connection.ts";
import { signToken, verifiedClaims } from "./tokens.ts";

/** A deploy or a reset closes the socket, and the node is back within a second. */
const RECONNECT_SECONDS = 3;
const MAX_SUMMARY = 200;
const KEY = "pairing";

const UNPAIRED = failure("unpaired", "No node has this name.");
const REVOKED = "This node has been revoked.";

interface Pairing {
  id: string;
  pairedAt: number;
  relays: string[];
  description?: Description;
  lastSeenAt?: number;
}

/** All that the bot knows of one node, and the only way to it. */
export class NodeGateway {
  readonly #calls: Calls;
  readonly #requests: RelayedRequests;
  readonly #events: RelayedEvents;
  readonly #name: string;
  readonly #env: Env;
  readonly #storage: DurableObjectStorage;
  readonly #connection: Connection;
  /** Calls that wait for the node to connect, and have no record yet. */
  readonly #arriving = new Set<string>();
  #greeted = Promise.withResolvers<void>();

  constructor(name: string, ctx: DurableObjectState, env: Env) {
    this.#name = name;
    this.#env = env;
    this.#storage = ctx.storage;
    this.#connection = new Connection(ctx);
    this.#calls = new Calls(name, env, ctx.storage, this.#connection);
    this.#requests = new RelayedRequests(this.#connection, this.#calls.bodies, () => this.#isOnlineSoon());
    this.#events = new RelayedEvents(name, env, this.#connection);
  }

  get #pairing(): Pairing | undefined {
    return this.#storage.kv.get(KEY);
  }

  #save(pairing: Pairing): void {
    this.#storage.kv.put(KEY, pairing);
  }

  /** As JSON, for a backup. Its calls are left out, since they end with the socket. */
  exportPairing(): string | undefined {
    return this.#pairing && JSON.stringify(this.#pairing);
  }

  importPairing(json: string): void {
    this.#save(JSON.parse(json));
  }

  /** Returns the node's first token. */
  async enrol(relays: string[]): Promise<string> {
    await this.revoke();
    const pairing = { id: crypto.randomUUID(), pairedAt: Date.now(), relays };
    this.#save(pairing);
    return this.#token(pairing);
  }

  async revoke(): Promise<void> {
    this.#storage.kv.delete(KEY);
    this.#connection.close("revoked", REVOKED);
    this.#requests.dropLost();
    await this.#calls.abandon(
      failure("interrupted", "It was revoked during this call, whose outcome is unknown."),
    );
  }

  /** `holds` says whether the call with this ticket was sent here. */
  async describe(ticket?: string): Promise<{ info: NodeInfo; holds: boolean } | undefined> {
    const bot = await recentBot(this.#env);
    const pairing = this.#pairing;
    if (!pairing) return undefined;
    const { socket, state } = this.#connection;
    const { records } = this.#calls;
    const info = {
      name: this.#name,
      state,
      pairedAt: pairing.pairedAt,
      lastSeenAt: socket ? this.#connection.heardAt(socket) : pairing.lastSeenAt,
      relays: pairing.relays,
      ...(pairing.description ?? { capabilities: [] }),
      calls: records.open().map(({ id, frame, startedAt }) => ({
        id,
        summary: ellipsize(forAudit(bot, summaryOf(frame)), MAX_SUMMARY),
        startedAt,
      })),
    };
    return { info, holds: ticket !== undefined && records.holds(ticket) };
  }

  async check(order: Order<"check">): Promise<Reply> {
    if (!this.#pairing) return UNPAIRED;
    // Its session was reset, and may hold outside text by now. To ask an owner would run it a second time.
    if (this.#calls.records.holds(order.ticket)) return { type: "result", text: "" };
    return (await this.#isOnlineSoon()) ? this.#calls.check(order) : OFFLINE;
  }

  async call(order: CallOrder): Promise<Reply> {
    if (!this.#pairing) return UNPAIRED;
    if (!this.#connection.instance && !this.#calls.knows(order.frame.id)) {
      this.#arriving.add(order.frame.id);
      await this.#isOnlineSoon();
      if (!this.#arriving.delete(order.frame.id)) return failure("cancelled", "It never started.");
    }
    return this.#calls.call(order);
  }

  cancel(by: Actor, id?: string): number {
    if (id === undefined) this.#arriving.clear();
    else this.#arriving.delete(id);
    return this.#calls.cancel(by, id);
  }

  relay(request: Request): Promise<Response> {
    return this.#requests.send(request, this.#pairing?.relays);
  }

  abortRelayed(id: string): void {
    this.#requests.abort(id);
  }

  async accept(request: Request): Promise<Response> {
    const claims = await verifiedClaims(this.#env, request);
    if (claims && claims.pairing === this.#pairing?.id) return this.#connection.accept();
    const error = { code: "revoked", message: REVOKED, fix: "Send /nodes pair to the bot to pair it again." };
    return Response.json({ error }, { status: 401 });
  }

  async receive(socket: WebSocket, message: string | ArrayBuffer): Promise<void> {
    const pairing = this.#pairing;
    if (!pairing || socket.readyState !== WebSocket.OPEN) return;
    try {
      const isAsked = await this.#handle(socket, pairing, message);
      if (!isAsked) this.#connection.countUnasked();
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      logOf(this.#env).warn("node.cut_off", { node: this.#name, reason: error.code });
      this.#connection.close(error.code, error.message);
    }
  }

  closed(socket: WebSocket): void {
    const pairing = this.#pairing;
    logOf(this.#env).info("node.disconnected", { node: this.#name });
    if (pairing) this.#save({ ...pairing, lastSeenAt: this.#connection.heardAt(socket) });
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000);
    this.#requests.dropLost();
  }

  alarm(): Promise<void> {
    return this.#calls.resume();
  }

  /** Whether the frame is one that the gateway had asked for. */
  async #handle(socket: WebSocket, pairing: Pairing, message: string | ArrayBuffer): Promise<boolean> {
    const decoded = decode(nodeFrame, typeof message === "string" ? message : new Uint8Array(message));
    if (!decoded) return false;
    const { frame, bytes } = decoded;
    if ((frame.type === "hello") !== (this.#connection.state === "connecting")) {
      throw new ProtocolError("malformed", "A connection starts with hello, and has only one.");
    }
    switch (frame.type) {
      case "hello":
        await this.#welcome(socket, pairing, frame);
        return false;
      case "renew":
        this.#connection.send({ type: "token", token: await this.#token(pairing) });
        return false;
      case "result":
        return this.#calls.answer(frame);
      case "failure":
        return this.#requests.answer(frame) || this.#calls.answer(frame);
      case "response":
        return this.#requests.answer(frame);
      case "events":
        return this.#events.take(frame, bytes, pairing.relays);
      case "read":
      case "chunk":
      case "stop":
        return this.#calls.bodies.receive(frame, bytes);
    }
  }

  async #welcome(socket: WebSocket, pairing: Pairing, hello: Frame<"hello">): Promise<void> {
    const token = await this.#token(pairing);
    if (socket.readyState !== WebSocket.OPEN) return;
    this.#save({ ...pairing, description: description.parse(hello), lastSeenAt: Date.now() });
    socket.send(encode({ type: "welcome", protocol: PROTOCOL, token, relays: pairing.relays }));
    this.#connection.greet(socket, hello.instance);
    logOf(this.#env).info("node.connected", { node: this.#name });
    this.#requests.dropLost();
    this.#greeted.resolve();
    this.#greeted = Promise.withResolvers();
    await this.#calls.resume();
  }

  async #isOnlineSoon(): Promise<boolean> {
    if (!this.#connection.instance) {
      await withTimeout(RECONNECT_SECONDS, undefined, () => this.#greeted.promise).catch(() => undefined);
    }
    return this.#connection.instance !== undefined;
  }

  #token({ id }: Pairing): Promise<string> {
    return signToken(this.#env, { name: this.#name, pairing: id });
  }
}
