import { explain } from "nahida-sdk";
import { untilAborted } from "../../../core/time.ts";
import type { Bodies } from "../../../protocol/bodies.ts";
import { type Frame, MAX_OPEN_REQUESTS } from "../../../protocol/frames.ts";
import { fits } from "../../../protocol/wire.ts";
import type { Connection } from "../node/connection.ts";

/** Where a gateway takes a request for a relay. The query has its `id`, `relay` and `path`. */
export const RELAY_PATH = "/relay";
/** Marks a response as the gateway's own: `unsent` if the service got nothing, or else `unknown`. */
export const FAILURE_HEADER = "nahida-relay-failure";

const UNSENT_CODES = ["unsupported", "invalid", "unreachable"];

type Head = Frame<"response" | "failure">;

interface Open {
  controller: AbortController;
  /** Set once it has been sent. */
  socket?: WebSocket;
  /** Set while its head is awaited. */
  answer?: (head: Head) => void;
}

function failed(outcome: "unsent" | "unknown", reason: string): Response {
  return new Response(reason, { status: 502, headers: { [FAILURE_HEADER]: outcome } });
}

/** HTTP requests to the services beside one node. Each is sent once, stored nowhere, and ends with its socket. */
export class RelayedRequests {
  readonly #connection: Connection;
  readonly #bodies: Bodies;
  readonly #isOnlineSoon: () => Promise<boolean>;
  readonly #open = new Map<string, Open>();

  constructor(connection: Connection, bodies: Bodies, isOnlineSoon: () => Promise<boolean>) {
    this.#connection = connection;
    this.#bodies = bodies;
    this.#isOnlineSoon = isOnlineSoon;
  }

  /** `granted` is `undefined` for a node that is not paired. */
  async send(request: Request, granted: string[] | undefined): Promise<Response> {
    const { id = "", relay = "", path = "" } = Object.fromEntries(new URL(request.url).searchParams);
    const { method, headers, body } = request;
    const frame: Frame<"request"> = {
      type: "request",
      id,
      relay,
      method,
      path,
      headers: [...headers],
      hasBody: !!body,
    };
    if (!granted) return failed("unsent", "No node has this name.");
    if (!granted.includes(relay))
      return failed("unsent", "It was not granted at pairing. Revoke the node, and pair it with this relay.");
    if (!fits(frame)) return failed("unsent", "The address and headers are too long.");
    if (this.#open.size >= MAX_OPEN_REQUESTS)
      return failed("unsent", `The node has ${MAX_OPEN_REQUESTS} requests open already.`);

    const open: Open = { controller: new AbortController() };
    const { signal } = open.controller;
    this.#open.set(id, open);
    try {
      if (!(await this.#isOnlineSoon())) throw new Error("The node is offline, so nothing was sent.");
      signal.throwIfAborted();
      open.socket = this.#connection.socket;
      if (body) this.#bodies.offer(id, body);
      const answered = new Promise<Head>((resolve) => {
        open.answer = resolve;
      });
      this.#connection.send(frame);
      const head = await untilAborted(answered, signal);
      if (head.type === "response") return this.#respond(head, signal);
      this.#end(id);
      return failed(UNSENT_CODES.includes(head.code) ? "unsent" : "unknown", head.message);
    } catch (error) {
      this.abort(id);
      return failed(open.socket ? "unknown" : "unsent", explain(error));
    }
  }

  /** False if no request waits for it. */
  answer(head: Head): boolean {
    const open = this.#open.get(head.id);
    if (!open?.answer) return false;
    open.answer(head);
    open.answer = undefined;
    return true;
  }

  abort(id: string, reason = "It was cancelled."): void {
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    open.controller.abort(new Error(reason));
    this.#bodies.abort(reason, id);
    this.#connection.send({ type: "abort", id });
  }

  /** Fails the requests whose socket has closed. */
  dropLost(): void {
    for (const [id, { socket }] of this.#open) {
      if (socket && socket.readyState !== WebSocket.OPEN)
        this.abort(id, "The node's connection was lost during the request.");
    }
  }

  #end(id: string): void {
    this.#open.delete(id);
    this.#bodies.withdraw(id);
  }

  #respond({ id, status, headers: given, hasBody }: Frame<"response">, signal: AbortSignal): Response {
    const headers = new Headers(given);
    headers.delete(FAILURE_HEADER);
    if (!hasBody) {
      this.#end(id);
      return new Response(null, { status, headers });
    }
    const { readable, writable } = new IdentityTransformStream();
    const response = new Response(readable, { status, headers, encodeBody: "manual" });
    this.#bodies
      .open(id)
      .pipeTo(writable, { signal })
      .then(
        () => this.#end(id),
        () => this.abort(id),
      );
    return response;
  }
}
