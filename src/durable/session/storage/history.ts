import { and, desc, eq, gt, gte, lt, sql } from "drizzle-orm";
import { MAX_ROWS } from "../../../agent/cuts.ts";
import { type Entry, type Row, type UserEntry, viewFrom } from "../../../agent/entries.ts";
import { history } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Copy, Store } from "./store.ts";

const PAGE = 50;
/** Cuts keep the view far below these. They hold for a history that grew without any model call. */
const MAX_TAIL_ROWS = 2 * MAX_ROWS;
const MAX_TAIL_BYTES = 12_000_000;

const insertRow = statement((database) =>
  database
    .insert(history)
    .values({
      seq: param("seq"),
      conversation: param("conversation"),
      run: param("run"),
      at: param("at"),
      entry: param("entry"),
    })
    .prepare(),
);
const selectPage = statement((database) =>
  database
    .select({
      seq: history.seq,
      at: history.at,
      entry: history.entry,
      bytes: sql<number>`octet_length(entry)`,
    })
    .from(history)
    .where(and(gte(history.seq, param("from")), lt(history.seq, param("before"))))
    .orderBy(desc(history.seq))
    .limit(PAGE)
    .prepare(),
);

const selectHolding = statement((database) =>
  database
    .select({ seq: history.seq, entry: history.entry })
    .from(history)
    .where(and(gt(history.seq, param("after")), sql`instr(entry, ${param("holding")})`))
    .orderBy(history.seq)
    .limit(PAGE)
    .prepare(),
);
const updateEntry = statement((database) =>
  database
    .update(history)
    .set({ entry: sql`${param("json")}` })
    .where(eq(history.seq, param("seq")))
    .prepare(),
);

/** The session's history. A turn reads only the rows in view. Changes belong inside a commit. */
export class History {
  readonly #store: Store;
  readonly #tail: Copy<Row[]>;

  constructor(store: Store) {
    this.#store = store;
    this.#tail = store.copy(() => this.since(store.state.view.from, MAX_TAIL_ROWS));
  }

  /** About `most` of the newest rows from `from` on, in view or not, that were stored after a time. */
  since(from: number, most: number, after = -1): Row[] {
    const rows: Row[] = [];
    let total = 0;
    for (let more = true; more && rows.length < most && total < MAX_TAIL_BYTES; ) {
      const page = selectPage(this.#store).all({ from, before: rows.at(-1)?.seq ?? Number.MAX_SAFE_INTEGER });
      for (const { seq, at, entry, bytes } of page) {
        if (at <= after) return rows.reverse();
        rows.push({ seq, entry });
        total += bytes;
      }
      more = page.length === PAGE;
    }
    return rows.reverse();
  }

  /** From the start of the view to the end. */
  rows(): Row[] {
    const rows = this.#tail.get();
    const first = rows.findIndex((row) => row.seq >= this.#store.state.view.from);
    if (first !== 0) rows.splice(0, first === -1 ? rows.length : first);
    return rows;
  }

  /** Never used before, even after the history was erased. */
  nextSeq(): number {
    return Math.max((this.rows().at(-1)?.seq ?? 0) + 1, this.#store.state.view.from);
  }

  append(run: string, entry: Entry): void {
    const seq = this.nextSeq();
    insertRow(this.#store).run({
      seq,
      conversation: this.#store.state.conversation,
      run,
      at: Date.now(),
      entry,
    });
    this.rows().push({ seq, entry });
  }

  startConversation(): void {
    const { state } = this.#store;
    state.view = viewFrom(this.nextSeq());
    state.conversation++;
    state.tainted = false;
    state.rejected = false;
    state.windows = {};
  }

  /** The one exception to appending, for erasure: changes the notes and messages that hold some text. */
  rewrite(holding: string, change: (entry: UserEntry) => UserEntry): number {
    const store = this.#store;
    let changed = 0;
    for (let after = 0, more = true; more; ) {
      const page = selectHolding(store).all({ after, holding });
      for (const { seq, entry } of page) {
        after = seq;
        const json = JSON.stringify(entry.type === "user" ? change(entry) : entry);
        if (json === JSON.stringify(entry)) continue;
        updateEntry(store).run({ seq, json });
        changed++;
      }
      more = page.length === PAGE;
    }
    this.#tail.forget();
    return changed;
  }

  erase(): void {
    this.startConversation();
    this.#store.empty(history);
  }
}
