import type { Frame } from "../../../protocol/frames.ts";
import type { Actor } from "../../audit.ts";

const OPEN = "call:";
const ENDED = "ended";
/** A session repeats only the calls of the step that it was in when it was reset. */
const KEPT_ENDED = 100;

export interface EndedCall {
  id: string;
  /** Names the call before it has an id, when its session asks whether it needs approval. */
  ticket: string;
  /** The run of the node's process that it was sent to. No other may get it. */
  instance: string;
}

export interface OpenCall extends EndedCall {
  frame: Frame<"call">;
  by: Actor;
  startedAt: number;
  isCancelled?: boolean;
  /** It had ended, and is asked for again. */
  isRepeat?: boolean;
  /** The operation that waits for it. */
  report?: { plugin: string; handle: string };
}

/** A node's calls in storage. Each costs three rows written. */
export class CallRecords {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  open(): OpenCall[] {
    return Array.from(this.#kv.list<OpenCall>({ prefix: OPEN }), ([, call]) => call);
  }

  ended(): EndedCall[] {
    return this.#kv.get<EndedCall[]>(ENDED) ?? [];
  }

  find(id: string): OpenCall | undefined {
    return this.#kv.get(OPEN + id);
  }

  holds(ticket: string): boolean {
    return [...this.open(), ...this.ended()].some((call) => call.ticket === ticket);
  }

  save(call: OpenCall): void {
    this.#kv.put(OPEN + call.id, call);
  }

  end({ id, ticket, instance }: EndedCall): void {
    this.#kv.delete(OPEN + id);
    const others = this.ended().filter((call) => call.id !== id);
    this.#kv.put(ENDED, [...others, { id, ticket, instance }].slice(-KEPT_ENDED));
  }
}
