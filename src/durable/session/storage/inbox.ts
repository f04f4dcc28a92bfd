import { eq, sql } from "drizzle-orm";
import type { IncomingMessage, Sender } from "nahida-sdk";
import { inbox } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Copy, Store } from "./store.ts";

export interface CommandItem {
  type: "command";
  sender: Sender;
  messageId?: string;
  line: string;
  /** The sender of the message that it replies to. */
  repliedTo?: string;
}

export type Outcome =
  | { status: "approved"; arguments: string }
  | { status: "denied" | "unanswered" | "timed out" }
  | { status: "finished"; result: string }
  | { status: "ready"; ticket: string };

/** The end of an operation, on its way to the model. `sender` is whoever caused the call. */
export interface OutcomeItem {
  type: "outcome";
  sender: Sender;
  messageId?: string;
  code: string;
  tool: string;
  callId?: string;
  outcome: Outcome;
}

/** Something for the model that no person wrote: a task, a sub-agent's result, or another session's message. */
export interface NoteItem {
  type: "note";
  /** Whose rights a run that it starts has. */
  sender: Sender;
  messageId?: string;
  /** Framed. */
  text: string;
  tainted: boolean;
  /** Without this it is only recorded. */
  answers: boolean;
  /** The sub-agent whose result it is. */
  task?: number;
  isRelayed?: boolean;
}

export type InboxItem = IncomingMessage | CommandItem | OutcomeItem | NoteItem;
export type InboxRow = typeof inbox.$inferSelect;
/** `queue` is served in order, behind any run. `now` is for what must not wait. */
export type Lane = InboxRow["lane"];

const isThis = eq(inbox.seq, param("seq"));
const insertItem = statement((database) =>
  database
    .insert(inbox)
    .values({
      seq: param("seq"),
      lane: param("lane"),
      place: param("place"),
      readyAt: param("readyAt"),
      item: param("item"),
    })
    .prepare(),
);
const selectAll = statement((database) =>
  database.select().from(inbox).orderBy(inbox.place, inbox.seq).prepare(),
);
const deleteItem = statement((database) => database.delete(inbox).where(isThis).prepare());
const updateItem = statement((database) =>
  database
    .update(inbox)
    .set({
      attempts: sql`${param("attempts")}`,
      readyAt: sql`${param("readyAt")}`,
      item: sql`${param("item")}`,
    })
    .where(isThis)
    .prepare(),
);

/** What has been accepted and waits to be served. It is small, so it is all in memory too. */
export class Inbox {
  readonly #store: Store;
  readonly #rows: Copy<InboxRow[]>;

  constructor(store: Store) {
    this.#store = store;
    this.#rows = store.copy(() => selectAll(store).all());
  }

  /** In the order in which they are served. */
  rows(lane: Lane): InboxRow[] {
    return this.#rows.get().filter((row) => row.lane === lane);
  }

  head(lane: Lane): InboxRow | undefined {
    return this.#rows.get().find((row) => row.lane === lane);
  }

  find(seq: number | undefined): InboxRow | undefined {
    return this.#rows.get().find((row) => row.seq === seq);
  }

  /** Inside a commit, as are all changes. With no `place` it goes to the end. */
  add(lane: Lane, item: InboxItem, { place, readyAt = 0 }: { place?: number; readyAt?: number } = {}): void {
    const rows = this.#rows.get();
    const seq = Math.max(0, ...rows.map((row) => row.seq)) + 1;
    const row = { seq, lane, place: place ?? rows.at(-1)?.place ?? 0, readyAt, attempts: 0, item };
    insertItem(this.#store).run(row);
    rows.splice(rows.findLastIndex((other) => other.place <= row.place) + 1, 0, row);
  }

  change(row: InboxRow, changes: Partial<Pick<InboxRow, "attempts" | "readyAt" | "item">>): void {
    Object.assign(row, changes);
    updateItem(this.#store).run({ ...row, item: JSON.stringify(row.item) });
  }

  remove({ seq }: InboxRow): void {
    const rows = this.#rows.get();
    const at = rows.findIndex((row) => row.seq === seq);
    if (at !== -1) rows.splice(at, 1);
    deleteItem(this.#store).run({ seq });
  }
}
