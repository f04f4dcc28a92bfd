import type { Logger } from "nahida-sdk";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";

const MAX_KEPT = 500;
/** A value holds 2 MB, and a UTF-16 unit takes up to 2 bytes of it. */
const MAX_LENGTH = 900_000;
/** Each one costs a D1 query, of the 50 that an alarm has. */
const PER_ALARM = 20;
const PREFIX = "frame:";

interface Kept {
  frame: string;
  at: number;
}

/**
 * Frames that could not be handled, since a QQ server never sends one twice. Storing every frame first would
 * treble the rows that a busy group writes.
 */
export class KeptFrames {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  #next(): number {
    const { kv } = this.#storage;
    const [last] = kv.list({ prefix: PREFIX, reverse: true, limit: 1 });
    return Number(last?.[0].slice(PREFIX.length) ?? 0) + 1;
  }

  /** False if there is no room for it. */
  add(frame: string): boolean {
    const number = this.#next();
    if (number > MAX_KEPT || frame.length > MAX_LENGTH) return false;
    try {
      this.#storage.kv.put(PREFIX + String(number).padStart(4, "0"), {
        frame,
        at: Date.now(),
      } satisfies Kept);
    } catch {
      // Such as a quota that is used up, which is then also why the frame failed.
      return false;
    }
    if (number === 1) void this.#storage.setAlarm(Date.now() + SECOND);
    return true;
  }

  /** Tries the oldest again. The longer they have failed, the longer it waits, and after a day it gives up. */
  async retry(handle: (frame: string) => Promise<void>, log: Logger): Promise<void> {
    const { kv } = this.#storage;
    let wait = 0;
    for (const [key, { frame, at }] of [...kv.list<Kept>({ prefix: PREFIX, limit: PER_ALARM })]) {
      try {
        await handle(frame);
        kv.delete(key);
      } catch (error) {
        const age = Date.now() - at;
        log.warn(age > DAY ? "frame.abandoned" : "frame.failed", { error });
        if (age > DAY) kv.delete(key);
        wait ||= Math.min(5 * MINUTE, Math.max(SECOND, age));
      }
    }
    if (this.#next() > 1) await this.#storage.setAlarm(Date.now() + wait);
  }
}
