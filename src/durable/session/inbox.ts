import { count, eq, sql } from "drizzle-orm";
import type { IncomingMessage, Sender } from "nahida-sdk";
import { inbox } from "./schema.ts";
import { param, statement } from "./statements.ts";
import type { Copy, Store } from "./store.ts";

export interface CommandItem {
  type: "command";
  sender: Sender;
  messageId?: string;
  line: string;
}

export type Outcome =
  | { status: "approved"; arguments: string }
  | { status: "denied" | "unanswered" | "timed out" }
  | { status: "finished"; result: string };

/** The end of an operation, on its way to the model. `sender` is whoever caused the call. */
export interface OutcomeItem {
  type: "outcome";
  sender: Sender;
  messageId?: string;
  code: string;
  tool: string;
  outcome: Outcome;
}

export type InboxItem = IncomingMessage | CommandItem | OutcomeItem;
export type InboxRow = typeof inbox.$inferSelect;
/** `queue` is served in order, behind any run. `now` is for what must not wait. */
export type Lane = InboxRow["lane"];

const insertItem = statement((database) =>
  database
    .insert(inbox)
    .values({ lane: param("lane"), item: param("item") })
    .prepare(),
);
const selectHead = statement((database) =>
  database
    .select()
    .from(inbox)
    .where(eq(inbox.lane, param("lane")))
    .orderBy(inbox.seq)
    .limit(1)
    .prepare(),
);
const countItems = statement((database) =>
  database.select({ lane: inbox.lane, items: count() }).from(inbox).groupBy(inbox.lane).prepare(),
);
const deleteItem = statement((database) =>
  database
    .delete(inbox)
    .where(eq(inbox.seq, param("seq")))
    .prepare(),
);
const addAttempt = statement((database) =>
  database
    .update(inbox)
    .set({ attempts: sql`attempts + 1` })
    .where(eq(inbox.seq, param("seq")))
    .prepare(),
);

/** What has been accepted and waits to be served. Changes belong inside a commit. */
export class Inbox {
  readonly #store: Store;
  readonly #sizes: Copy<Map<Lane, number>>;

  constructor(store: Store) {
    this.#store = store;
    this.#sizes = store.copy(
      () =>
        new Map(
          countItems(store)
            .all()
            .map((row) => [row.lane, row.items]),
        ),
    );
  }

  size(lane: Lane): number {
    return this.#sizes.get().get(lane) ?? 0;
  }

  head(lane: Lane): InboxRow | undefined {
    return this.size(lane) === 0 ? undefined : selectHead(this.#store).get({ lane });
  }

  add(lane: Lane, item: InboxItem): void {
    this.#sizes.get().set(lane, this.size(lane) + 1);
    insertItem(this.#store).run({ lane, item });
  }

  remove({ seq, lane }: InboxRow): void {
    this.#sizes.get().set(lane, this.size(lane) - 1);
    deleteItem(this.#store).run({ seq });
  }

  countAttempt({ seq }: InboxRow): void {
    addAttempt(this.#store).run({ seq });
  }
}
