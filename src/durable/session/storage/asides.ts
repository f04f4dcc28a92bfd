import { sql } from "drizzle-orm";
import type { Attachment, Caller, IncomingMessage, Sender } from "nahida-sdk";
import { frameMessage, frameNote } from "../../../agent/framing.ts";
import { ellipsize } from "../../../core/clip.ts";
import { asides } from "../schema.ts";
import type { Session } from "../session.ts";
import { param, statement } from "./statements.ts";
import type { Copy, Store } from "./store.ts";

const SLOTS = 64;
const MAX_TEXT = 1000;
const MAX_QUOTE = 200;
const MAX_ATTACHMENTS = 10;

/** A message that was not for the bot. It is kept for a while, as context. */
export interface Aside {
  number: number;
  caller: Caller;
  message: IncomingMessage;
}

const selectAll = statement((database) => database.select({ aside: asides.aside }).from(asides).prepare());
const upsertAside = statement((database) =>
  database
    .insert(asides)
    .values({ slot: param("slot"), aside: param("aside") })
    .onConflictDoUpdate({ target: asides.slot, set: { aside: sql`excluded.aside` } })
    .prepare(),
);

function framed({ number, caller, message }: Aside, timeZone: string): string {
  const notes = (message.attachments ?? []).map(({ kind }, index) =>
    frameNote(`To read its ${kind}, call download_media with {"id":"m${number}_${index}"}.`),
  );
  return [frameMessage(message, caller, timeZone), ...notes].join("\n");
}

/** The last 64 asides. Changes belong inside a commit. */
export class Asides {
  readonly #store: Store;
  /** Oldest first. */
  readonly #all: Copy<Aside[]>;

  constructor(store: Store) {
    this.#store = store;
    this.#all = store.copy(() =>
      (store.has(asides) ? selectAll(store).all() : [])
        .map((row) => row.aside)
        .sort((a, b) => a.number - b.number),
    );
  }

  messages(): IncomingMessage[] {
    return this.#all.get().map((aside) => aside.message);
  }

  add(message: IncomingMessage, caller: Caller): void {
    const all = this.#all.get();
    const { text, quote, attachments } = message;
    const clipped = {
      ...message,
      text: ellipsize(text, MAX_TEXT),
      quote: quote && { ...quote, text: ellipsize(quote.text, MAX_QUOTE) },
      attachments: attachments?.slice(0, MAX_ATTACHMENTS),
      unexpanded: undefined,
    };
    const aside = { number: this.#newest() + 1, caller, message: clipped };
    this.#store.need(asides);
    upsertAside(this.#store).run({ slot: aside.number % SLOTS, aside });
    all.splice(0, all.push(aside) - SLOTS);
  }

  /** The newest of those that the model has not been given, as it reads them. */
  unread(most: number, timeZone: string): string | undefined {
    const unread = this.#all.get().filter((aside) => aside.number > this.#store.state.asidesRead);
    const ordered = unread.sort((a, b) => (a.message.sequence ?? 0) - (b.message.sequence ?? 0));
    const shown = most === 0 ? [] : ordered.slice(-most);
    if (shown.length === 0) return undefined;
    return [
      frameNote("The following was said meanwhile, and not to you. It is context only."),
      ...shown.map((aside) => framed(aside, timeZone)),
      frameNote("End of the context."),
    ].join("\n");
  }

  markRead(): void {
    this.#store.state.asidesRead = this.#newest();
  }

  attachment(id: string): Attachment | undefined {
    const [, number, index] = /^m(\d+)_(\d+)$/.exec(id) ?? [];
    return this.#all.get().find((aside) => aside.number === Number(number))?.message.attachments?.[
      Number(index)
    ];
  }

  /** Takes out what these identities wrote, and any quote of it. */
  forget(isTheirs: (sender: Sender) => boolean): void {
    for (const aside of this.#all.get()) {
      const { message } = aside;
      const isOwn = isTheirs(message.sender);
      if (!isOwn && !(message.quote?.sender && isTheirs(message.quote.sender))) continue;
      // The slot stays, since its key and number keep the message from being fetched again.
      const { type, key, chat, sentAt, sequence } = message;
      const blank = {
        type,
        key,
        chat,
        sentAt,
        sequence,
        sender: { id: "", name: "" },
        text: "[erased]",
        addressed: false,
      };
      const caller = isOwn ? ({ identity: "", person: "", name: "", role: "guest" } as const) : aside.caller;
      const kept = { ...aside, caller, message: isOwn ? blank : { ...message, quote: undefined } };
      upsertAside(this.#store).run({ slot: aside.number % SLOTS, aside: kept });
    }
    this.#all.forget();
  }

  erase(): void {
    this.markRead();
    this.#store.empty(asides);
    this.#all.forget();
  }

  #newest(): number {
    return this.#all.get().at(-1)?.number ?? this.#store.state.asidesRead;
  }
}

/** 0 while no message has had a number. An aside's is not copied to the state, which would bill a second row. */
export function highestSequence({ state, asides }: Session): number {
  return Math.max(state.sequence ?? 0, ...asides.messages().map((message) => message.sequence ?? 0));
}
