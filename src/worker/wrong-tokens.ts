import ipaddr from "ipaddr.js";
import { MINUTE } from "../core/time.ts";

const MAX_GUESSES = 10;
const WINDOW = 5 * MINUTE;
const MAX_ADDRESSES = 2000;
const KEPT_OF_GUESS = 100;

/** One subscriber has a whole /64 of IPv6. */
function networkOf(address: string): string {
  return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.parse(address).parts.slice(0, 4).join(":") : address;
}

/**
 * Counts wrong tokens for each address, so that a stranger shuts out only themselves. It is kept in the
 * isolate's memory: anything stored would let a stranger use up the day's rows.
 */
export class WrongTokens {
  readonly #networks = new Map<string, { guesses: Set<string>; until: number }>();

  /** How long this address must wait before a token of its is looked at. */
  waitMs(address: string, now: number): number {
    const record = this.#networks.get(networkOf(address));
    return record && record.guesses.size >= MAX_GUESSES ? Math.max(0, record.until - now) : 0;
  }

  /** The same token again is a program with an old one, and no further guess. */
  add(address: string, token: string, now: number): void {
    const network = networkOf(address);
    const known = this.#networks.get(network);
    const record = known && known.until > now ? known : { guesses: new Set<string>(), until: now + WINDOW };
    // A slice alone would keep the whole header alive.
    record.guesses.add([...token.slice(0, KEPT_OF_GUESS)].join(""));
    this.#networks.delete(network);
    this.#networks.set(network, record);
    const [oldest = ""] = this.#networks.keys();
    if (this.#networks.size > MAX_ADDRESSES) this.#networks.delete(oldest);
  }
}
