import { HttpError } from "../errors.ts";

// A client sends its whole conversation each time, with no id. So each request is seated in one of a few web chats:
// the one whose last answer ended exactly this conversation, or else the one that has been unused longest.

const SEATS = 32;

interface Kept {
  usedAt: number;
  /** Absent unless its last request was answered. */
  holds?: {
    /** Digests of the conversation, and of the client's instructions. */
    conversation: string;
    instructions: string;
    /** The last item that the client has been given. */
    after: number;
  };
}

export interface Seat {
  /** The web chat's name. */
  name: string;
  /** Absent unless it holds the conversation that was asked for. */
  holds: Kept["holds"];
  leave(holds: Kept["holds"]): void;
}

const NAMES = Array.from({ length: SEATS }, (_, index) => `api-${index + 1}`);
const PREFIX = "seat:";
const occupied = new WeakMap<DurableObjectStorage, Set<string>>();

export function takeSeat(storage: DurableObjectStorage, conversation: string): Seat {
  const taken = occupied.get(storage) ?? new Set<string>();
  occupied.set(storage, taken);
  const kept = new Map(storage.kv.list<Kept>({ prefix: PREFIX }));
  const free = NAMES.filter((name) => !taken.has(name))
    .map((name) => ({ name, usedAt: 0, ...kept.get(PREFIX + name) }))
    .sort((a, b) => a.usedAt - b.usedAt);
  const own = free.findLast(({ holds }) => holds?.conversation === conversation);
  const name = (own ?? free[0])?.name;
  if (!name)
    throw new HttpError(429, "rate_limited", `${SEATS} requests are being answered.`, "Wait for one to end.");

  // Should this object be reset meanwhile, the chat no longer holds what it did.
  const keep = (holds: Kept["holds"]): void => storage.kv.put(PREFIX + name, { usedAt: Date.now(), holds });
  keep(undefined);
  taken.add(name);
  return {
    name,
    holds: own?.holds,
    leave(holds) {
      taken.delete(name);
      if (holds) keep(holds);
    },
  };
}
