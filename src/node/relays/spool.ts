import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { MAX_EVENT_BYTES } from "../../protocol/frames.ts";
import { explain } from "../../sdk/errors.ts";

const MAX_BYTES = 200_000_000;
/** Most events are acknowledged sooner, and so never wear the disk. */
const FLUSH_AFTER_MS = 1000;

async function flush(path: string, flags: "r" | "r+"): Promise<void> {
  const file = await open(path, flags);
  await file.sync().finally(() => file.close());
}

export interface Spooled {
  number: number;
  size: number;
  /** Its chat, once the bot has failed to store it. */
  line?: string;
  failingSince?: number;
}

/** Events that the bot has not acknowledged, oldest first, each in a file named by its number. */
export class Spool {
  readonly #folder: string;
  readonly #maxEvents: number;
  readonly #onDrop: (why: string) => void;
  readonly #events = new Set<Spooled>();
  readonly #unflushed = new Set<Spooled>();
  #flushing: NodeJS.Timeout | undefined;
  #bytes = 0;
  #last = 0;

  constructor(folder: string, maxEvents: number, onDrop: (why: string) => void) {
    this.#folder = folder;
    this.#maxEvents = maxEvents;
    this.#onDrop = onDrop;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const numbers = readdirSync(folder).filter((name) => /^[1-9]\d*$/.test(name));
    for (const number of numbers.map(Number).sort((a, b) => a - b))
      this.#note(number, statSync(this.#path(number)).size);
  }

  [Symbol.iterator](): Iterator<Spooled> {
    return this.#events.values();
  }

  add(event: Uint8Array): void {
    const draft = join(this.#folder, "draft");
    try {
      if (event.length > MAX_EVENT_BYTES) throw new Error(`It is over ${MAX_EVENT_BYTES} bytes.`);
      writeFileSync(draft, event, { mode: 0o600 });
      renameSync(draft, this.#path(this.#last + 1));
      this.#unflushed.add(this.#note(this.#last + 1, event.length));
      this.#flushSoon();
    } catch (error) {
      this.#onDrop(explain(error));
    }
    for (const oldest of this.#events) {
      if (this.#events.size <= this.#maxEvents && this.#bytes <= MAX_BYTES) break;
      this.drop(oldest, "The spool is full, and it was the oldest.");
    }
  }

  /** `undefined` if it cannot be read, and so is dropped. */
  read(event: Spooled): Uint8Array | undefined {
    try {
      // As a power cut leaves one that was not flushed.
      if (event.size === 0) throw new Error("It is empty.");
      if (event.size > MAX_EVENT_BYTES) throw new Error(`It is over ${MAX_EVENT_BYTES} bytes.`);
      return readFileSync(this.#path(event.number)).subarray(0, event.size);
    } catch (error) {
      this.drop(event, explain(error));
      return undefined;
    }
  }

  remove(event: Spooled): void {
    if (!this.#events.delete(event)) return;
    this.#unflushed.delete(event);
    this.#bytes -= event.size;
    try {
      rmSync(this.#path(event.number));
    } catch {
      // A file that stays is delivered again after a restart, and the bot knows it by its key.
    }
  }

  drop(event: Spooled, why: string): void {
    this.remove(event);
    this.#onDrop(why);
  }

  #flushSoon(): void {
    this.#flushing ??= setTimeout(async () => {
      const due = [...this.#unflushed];
      // A file may be acknowledged meanwhile, and Windows cannot flush a folder.
      for (const event of due)
        if (this.#unflushed.delete(event)) await flush(this.#path(event.number), "r+").catch(() => undefined);
      if (due.length > 0) await flush(this.#folder, "r").catch(() => undefined);
      this.#flushing = undefined;
      if (this.#unflushed.size > 0) this.#flushSoon();
    }, FLUSH_AFTER_MS).unref();
  }

  #note(number: number, size: number): Spooled {
    const event = { number, size };
    this.#events.add(event);
    this.#bytes += size;
    this.#last = number;
    return event;
  }

  #path(number: number): string {
    return join(this.#folder, String(number));
  }
}
