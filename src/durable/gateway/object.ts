import { DurableObject } from "cloudflare:workers";
import type { Actor } from "../audit.ts";
import type { Env } from "../env.ts";
import type { CallOrder, Order, Reply } from "./node/calls.ts";
import { NodeGateway } from "./node/gateway.ts";
import { NODE_PREFIX } from "./node/names.ts";
import { PluginSocket, type SocketAnswer, type SocketCall } from "./plugin-socket.ts";
import { RELAY_PATH } from "./relay/requests.ts";

/** One socket that a node or a server has dialled. The object hibernates while it is idle. */
export class GatewayDurableObject extends DurableObject<Env> {
  readonly #party = this.ctx.id.name?.startsWith(NODE_PREFIX)
    ? new NodeGateway(this.ctx.id.name.slice(NODE_PREFIX.length), this.ctx, this.env)
    : new PluginSocket(this.ctx, this.env);

  /** The Worker has checked the secret, or the token's signature. */
  override fetch(request: Request): Response | Promise<Response> {
    // The Worker passes on no request with this path, so only the bot's own code can make one.
    const isRelayed = new URL(request.url).pathname === RELAY_PATH;
    return isRelayed ? this.#node.relay(request) : this.#party.accept(request);
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): Promise<void> {
    return this.#party.receive(socket, message);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#party.closed(socket);
  }

  override webSocketError(socket: WebSocket): void {
    this.#party.closed(socket);
  }

  override alarm(): Promise<void> {
    return this.#party.alarm();
  }

  call(call: SocketCall): Promise<SocketAnswer> {
    if (this.#party instanceof PluginSocket) return this.#party.call(call);
    throw new Error("This gateway is a node's.");
  }

  enrolNode(relays: string[]): Promise<string> {
    return this.#node.enrol(relays);
  }

  revokeNode(): Promise<void> {
    return this.#node.revoke();
  }

  exportNode(): string | undefined {
    return this.#node.exportPairing();
  }

  importNode(json: string): void {
    this.#node.importPairing(json);
  }

  describeNode(ticket?: string): ReturnType<NodeGateway["describe"]> {
    return this.#node.describe(ticket);
  }

  checkNode(order: Order<"check">): Promise<Reply> {
    return this.#node.check(order);
  }

  callNode(order: CallOrder): Promise<Reply> {
    return this.#node.call(order);
  }

  cancelNode(by: Actor, id?: string): number {
    return this.#node.cancel(by, id);
  }

  abortRelayed(id: string): void {
    this.#node.abortRelayed(id);
  }

  get #node(): NodeGateway {
    if (this.#party instanceof NodeGateway) return this.#party;
    throw new Error("This gateway is not a node's.");
  }
}
