import { randomUUID } from "node:crypto";
import { type Frame, MAX_EVENTS, MAX_HELD_LINES } from "../../protocol/frames.ts";
import { MAX_CHUNK } from "../../protocol/wire.ts";
import type { Link } from "../link.ts";
import { Spool, type Spooled } from "./spool.ts";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const ACK_MS = 120_000;
const GIVE_UP_MS = 86_400_000;
const TELL_DROPS_EVERY_MS = 60_000;

interface ForwarderOptions {
  relay: string;
  folder: string;
  maxEvents: number;
  link: Link;
  log(line: string): void;
}

/**
 * Passes a relay's events to the bot, one batch at a time. It goes through the spool in passes. A chat whose
 * event fails is held for the rest of the pass, so it keeps its order and holds up no other.
 */
export class Forwarder {
  readonly #options: ForwarderOptions;
  readonly #spool: Spool;
  readonly #held = new Set<string>();
  /** The number of the last event that this pass has dealt with. */
  #passed = 0;
  #batch: { id: string; events: Spooled[]; dropped: number; timer: NodeJS.Timeout } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isRetryDue = false;
  #failures = 0;
  /** Those that the bot has not been told of. */
  #dropped = 0;
  #toldDropsAt = 0;
  #state: "offline" | "ready" | "refused" = "offline";

  constructor(options: ForwarderOptions) {
    this.#options = options;
    this.#spool = new Spool(options.folder, options.maxEvents, (why) => {
      this.#dropped++;
      if (Date.now() - this.#toldDropsAt < TELL_DROPS_EVERY_MS) return;
      this.#toldDropsAt = Date.now();
      options.log(`An event was dropped. ${why} This is said once a minute at most.`);
    });
  }

  add(event: Uint8Array): void {
    this.#spool.add(event);
    this.#send();
  }

  resume(): void {
    this.pause();
    this.#state = "ready";
    this.#startPass();
  }

  pause(): void {
    clearTimeout(this.#batch?.timer);
    clearTimeout(this.#retry);
    this.#batch = undefined;
    this.#retry = undefined;
    this.#state = "offline";
  }

  acknowledge({ id, failed, error }: Omit<Frame<"ack">, "type">): void {
    const batch = this.#batch;
    if (batch?.id !== id) return;
    clearTimeout(batch.timer);
    this.#batch = undefined;
    if (error !== undefined) {
      this.#options.log(`The bot took no events. ${error} They are kept.`);
      this.#state = "refused";
      this.#retryLater();
      return;
    }
    this.#dropped -= batch.dropped;
    for (const [index, event] of batch.events.entries()) {
      const line = failed.find((each) => each.index === index)?.line;
      if (line === undefined) this.#spool.remove(event);
      else this.#hold(event, line);
      this.#passed = event.number;
    }
    // A held chat that has moved on is tried again soon.
    if (batch.events.some((event, at) => event.failingSince && !failed.some(({ index }) => index === at)))
      this.#failures = 0;
    if (failed.length > 0) this.#retryLater();
    else if (!this.#retry && !this.#isRetryDue) this.#failures = 0;
    this.#send();
  }

  #hold(event: Spooled, line: string): void {
    event.line = line;
    if (this.#held.has(line)) return;
    if (line) this.#held.add(line);
    event.failingSince ??= Date.now();
    if (Date.now() - event.failingSince > GIVE_UP_MS)
      this.#spool.drop(event, "The bot has failed to store it for a day.");
  }

  #retryLater(): void {
    this.#retry ??= setTimeout(
      () => {
        this.#retry = undefined;
        this.#isRetryDue = true;
        this.#state = "ready";
        this.#send();
      },
      Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.#failures++),
    );
  }

  #startPass(): void {
    this.#isRetryDue = false;
    this.#passed = 0;
    this.#held.clear();
    this.#send();
  }

  #take(): Map<Spooled, Uint8Array> {
    const taken = new Map<Spooled, Uint8Array>();
    let size = 0;
    for (const event of this.#held.size > MAX_HELD_LINES ? [] : this.#spool) {
      if (event.number <= this.#passed || this.#held.has(event.line ?? "")) continue;
      size += event.size;
      if (taken.size === MAX_EVENTS || (taken.size > 0 && size > MAX_CHUNK)) break;
      const bytes = this.#spool.read(event);
      if (bytes) taken.set(event, bytes);
    }
    return taken;
  }

  #send(): void {
    if (this.#state !== "ready" || this.#batch) return;
    const taken = this.#take();
    if (taken.size === 0) {
      if (this.#isRetryDue) this.#startPass();
      return;
    }
    const { relay, link } = this.#options;
    const [id, dropped, parts] = [randomUUID(), this.#dropped, [...taken.values()]];
    const timer = setTimeout(() => this.acknowledge({ id, failed: [], error: "It did not answer." }), ACK_MS);
    this.#batch = { id, events: [...taken.keys()], dropped, timer };
    const sizes = parts.map(({ length }) => length);
    link.send({ type: "events", id, relay, sizes, held: [...this.#held], dropped }, parts);
  }
}
