import { join } from "node:path";
import type { Bodies } from "../../protocol/bodies.ts";
import type { Frame } from "../../protocol/frames.ts";
import type { Link } from "../link.ts";
import { Forwarder } from "./forwarder.ts";
import { listen } from "./listener.ts";
import { type Outcome, requestService } from "./request.ts";
import type { RelaySettings } from "./settings.ts";

interface RelaysOptions {
  home: string;
  bodies: Bodies;
  link: Link;
  log(line: string): void;
}

/** The services beside this node: the bot's requests to them, and their events for the bot. */
export class Relays {
  readonly #settings: Map<string, RelaySettings>;
  readonly #options: RelaysOptions;
  readonly #forwarders = new Map<string, Forwarder>();
  readonly #requests = new Map<string, AbortController>();
  readonly #listening: AbortController[] = [];

  /** It listens from now on, so that events are kept while the bot cannot be reached. */
  constructor(settings: Map<string, RelaySettings>, options: RelaysOptions) {
    this.#settings = settings;
    this.#options = options;
    for (const [relay, { url, headers, events, maxEvents }] of settings) {
      if (events === undefined) continue;
      const log = (line: string): void => options.log(`Relay ${relay}: ${line}`);
      const folder = join(options.home, "spool", relay);
      const forwarder = new Forwarder({ relay, folder, maxEvents, link: options.link, log });
      const listening = new AbortController();
      this.#forwarders.set(relay, forwarder);
      this.#listening.push(listening);
      const receive = (event: Uint8Array): void => forwarder.add(event);
      void listen(url + events, { headers, signal: listening.signal, receive, log });
    }
  }

  receive(frame: Frame<"welcome" | "request" | "abort" | "ack">): void {
    switch (frame.type) {
      case "welcome":
        for (const relay of this.#settings.keys()) {
          if (frame.relays.includes(relay)) this.#forwarders.get(relay)?.resume();
          else this.#options.log(`Relay ${relay}: It was not granted at pairing, so the bot cannot use it.`);
        }
        break;
      case "request":
        void this.#serve(frame);
        break;
      case "abort":
        this.#abort(frame.id);
        break;
      case "ack":
        for (const forwarder of this.#forwarders.values()) forwarder.acknowledge(frame);
    }
  }

  /** The bot has failed the requests that were open on that connection. */
  lost(): void {
    for (const id of this.#requests.keys()) this.#abort(id);
    for (const forwarder of this.#forwarders.values()) forwarder.pause();
  }

  close(): void {
    this.lost();
    for (const listening of this.#listening) listening.abort();
  }

  #abort(id: string): void {
    this.#requests.get(id)?.abort();
    this.#requests.delete(id);
    this.#options.bodies.withdraw(id);
  }

  async #serve(frame: Frame<"request">): Promise<void> {
    const { id } = frame;
    const { bodies, link } = this.#options;
    const relay = this.#settings.get(frame.relay);
    const controller = new AbortController();
    const { signal } = controller;
    const onClose = (): void => void this.#requests.delete(id);
    this.#requests.set(id, controller);
    const outcome: Outcome = relay
      ? await requestService(relay, frame, {
          body: frame.hasBody ? bodies.open(id) : undefined,
          signal,
          onClose,
        })
      : { code: "unsupported", message: "It is not under relays in the node's node.yaml." };
    if (signal.aborted) return;
    if ("code" in outcome) {
      onClose();
      return link.send({ type: "failure", id, ...outcome });
    }
    const { status, headers, body } = outcome;
    if (body) bodies.offer(id, body);
    link.send({ type: "response", id, status, headers, hasBody: body !== undefined });
  }
}
