import type { Pace } from "nahida-sdk";
import { sleep } from "../../../core/time.ts";

/** Keeps a chat's messages and previews, together, within its channel's rate. */
export class Pacer {
  /** Set when the channel has told a preview to wait. The answer would meet the same limit. */
  heldUntil = 0;
  /** When the chat will have its whole burst again. */
  #restedAt = 0;

  async take({ burst, intervalMs }: Pace): Promise<void> {
    const wait = this.#restedAt - (burst - 1) * intervalMs - Date.now();
    this.#restedAt = Math.max(this.#restedAt, Date.now()) + intervalMs;
    if (wait > 0) await sleep(wait);
  }

  /** Whether a preview can go now and still leave a turn for the answer. */
  hasSpare({ burst, intervalMs }: Pace): boolean {
    return Date.now() >= Math.max(this.heldUntil, this.#restedAt - Math.max(0, burst - 2) * intervalMs);
  }
}
