import { and, between, count, desc, eq, isNotNull, isNull, max, notInArray, sql } from "drizzle-orm";
import { type Bundle, ChannelError, explain, type Language, type Part, type Reply } from "nahida-sdk";
import { backoff, DAY, MINUTE, SECOND } from "../../../core/time.ts";
import { lastBot, recentBot } from "../../current-bot.ts";
import { recordUndelivered } from "../admin/run-records.ts";
import { applyChange } from "../intake/changes.ts";
import { outbox } from "../schema.ts";
import type { Session } from "../session.ts";
import { highestSequence } from "../storage/asides.ts";
import { param, statement } from "../storage/statements.ts";
import type { Copy } from "../storage/store.ts";
import type { Duty } from "../watchdog.ts";
import { type Delivered, deliver, itemsFor, reviewed, withoutMessageIds } from "./delivery.ts";

const GIVE_UP_AFTER = DAY;
const FAILURES_KEPT = 50;
const MAX_MOVES = 3;
const MAX_RESETS = 3;
/** More than the longest reply has characters. */
const ROOM_FOR_PARTS = 10_000_000;

/** For another session, which picks the language. It drops a key that it has seen. */
export interface Notice {
  key: string;
  markdown: Record<Language, string>;
  /** The code of a request that the reader is asked to approve or deny. */
  decides?: string;
}

export interface Saying extends Reply {
  /** No plugin hears of it. */
  isUnheard?: boolean;
}

export type Placing = Pick<Part, "replyTo" | "replaces">;

export type OutboxItem =
  /** Plugins are yet to hear it. What they leave of it takes its place. */
  | { type: "draft"; reply: Reply; placing: Placing }
  | { type: "part"; part: Part; isUnheard?: boolean }
  /** It goes before its own parts. They are dropped if it arrives, and sent if it is refused. */
  | { type: "bundle"; bundle: Bundle; isUnheard?: boolean }
  | { type: "file"; blob: string; caption?: string }
  | { type: "retract"; preview: string }
  | { type: "owners"; notice: Notice };
type OutboxRow = typeof outbox.$inferSelect;

const isThis = eq(outbox.seq, param("seq"));
const insertItem = statement((database) =>
  database
    .insert(outbox)
    .values({ at: param("at"), dueAt: param("at"), item: param("item") })
    .prepare(),
);
const insertItemAt = statement((database) =>
  database
    .insert(outbox)
    .values({ seq: param("seq"), at: param("at"), dueAt: param("at"), item: param("item") })
    .prepare(),
);
const selectHighest = statement((database) =>
  database
    .select({ seq: max(outbox.seq) })
    .from(outbox)
    .prepare(),
);
const selectHead = statement((database) =>
  database.select().from(outbox).where(isNull(outbox.failure)).orderBy(outbox.seq).limit(1).prepare(),
);
const deleteItems = statement((database) =>
  database
    .delete(outbox)
    .where(between(outbox.seq, param("first"), param("last")))
    .prepare(),
);
const recordAttempt = statement((database) =>
  database
    .update(outbox)
    .set({
      attempts: sql`${param("attempts")}`,
      dueAt: sql`${param("dueAt")}`,
      failure: sql`${param("failure")}`,
    })
    .where(isThis)
    .prepare(),
);
const countItems = statement((database) =>
  database
    .select({ all: count(), failed: count(outbox.failure) })
    .from(outbox)
    .prepare(),
);
const deleteOldFailed = statement((database) => {
  const newest = database
    .select({ seq: outbox.seq })
    .from(outbox)
    .where(isNotNull(outbox.failure))
    .orderBy(desc(outbox.seq))
    .limit(param("keep"));
  return database
    .delete(outbox)
    .where(and(isNotNull(outbox.failure), notInArray(outbox.seq, newest)))
    .prepare();
});

/** Sends what the session has to say, part by part, in order and at the channel's pace. */
export class Outbox implements Duty {
  readonly #session: Session;
  readonly #head: Copy<OutboxRow | undefined>;
  readonly #undelivered: Copy<number>;
  /** Whoever waits to hear what became of a file, by its blob. */
  readonly #waiters = new Map<string, PromiseWithResolvers<string>>();

  constructor(session: Session) {
    this.#session = session;
    this.#head = session.store.copy(() => selectHead(session.store).get());
    this.#undelivered = session.store.copy(() => countItems(session.store).get()?.failed ?? 0);
  }

  /** Inside a commit. In a group it quotes `messageId`. */
  say(reply: Saying, messageId?: string): void {
    for (const item of this.#itemsFor(reply, { replyTo: messageId })) this.#add(item);
  }

  /** Inside a commit. As `say`, in the place of the run's preview. */
  answer(reply: Reply, messageId?: string): void {
    const { state } = this.#session;
    for (const item of this.#itemsFor(reply, { replyTo: messageId, replaces: state.preview })) {
      this.#add(item);
      state.preview = undefined;
    }
  }

  /** Inside a commit. */
  retractPreview(): void {
    const { state } = this.#session;
    if (state.preview) this.#add({ type: "retract", preview: state.preview });
    state.preview = undefined;
  }

  /** Resolves with the form that the file arrived in, and rejects if it never can. */
  sendFile(blob: string, caption: string | undefined): Promise<string> {
    const waiter = Promise.withResolvers<string>();
    this.#waiters.set(blob, waiter);
    this.#session.commit(() => this.#add({ type: "file", blob, caption }));
    return waiter.promise.finally(() => this.#waiters.delete(blob));
  }

  /** Inside a commit. It goes to every owner's private chat. */
  tellOwners(notice: Notice): void {
    this.#add({ type: "owners", notice });
  }

  #itemsFor(reply: Saying, placing: Placing): OutboxItem[] {
    const session = this.#session;
    const isHeard = lastBot(session.env)?.registry.listeners.has("message.sending") ?? true;
    if (!isHeard || reply.isUnheard || reply.markdown.trim() === "") return itemsFor(session, reply, placing);
    return [{ type: "draft", reply: { ...reply, markdown: session.redact(reply.markdown) }, placing }];
  }

  /** Inside a commit. The items take the numbers that were left free before the draft. */
  #replace({ seq, at }: OutboxRow, items: OutboxItem[]): void {
    const { store } = this.#session;
    const first = seq - items.length;
    this.#remove(seq, seq);
    for (const [index, item] of items.entries()) insertItemAt(store).run({ seq: first + index, at, item });
  }

  #add(item: OutboxItem): void {
    const { store } = this.#session;
    const at = Date.now();
    if (item.type !== "draft") insertItem(store).run({ at, item });
    else insertItemAt(store).run({ seq: (selectHighest(store).get()?.seq ?? 0) + ROOM_FOR_PARTS, at, item });
    this.#head.forget();
  }

  undelivered(): number {
    return this.#undelivered.get();
  }

  /** Inside a commit. Removes an undelivered row, and sends these items in its place. */
  replaceUndelivered(seq: number, items: OutboxItem[]): void {
    for (const item of items) this.#add(item);
    this.#remove(seq, seq);
    this.#undelivered.forget();
  }

  unsent(): number {
    const { all = 0, failed = 0 } = (this.#head.get() && countItems(this.#session.store).get()) ?? {};
    return all - failed;
  }

  /** Inside a commit. */
  forgetUndelivered(keep = 0): void {
    deleteOldFailed(this.#session.store).run({ keep });
    this.#undelivered.forget();
  }

  dueAt(): number | undefined {
    const dueAt = this.#head.get()?.dueAt;
    return dueAt === undefined ? undefined : Math.max(dueAt, this.#session.pacer.heldUntil);
  }

  async work(): Promise<void> {
    const row = this.#head.get();
    if (!row) return;
    const session = this.#session;
    const { store } = session;
    const { seq, item } = row;
    let sent: Delivered | undefined;
    try {
      if (item.type === "file") this.#countUpload();
      // A first try does not wait for D1. A later one may need a token that has been put right since.
      const bot = (row.attempts === 0 ? lastBot(session.env) : undefined) ?? (await recentBot(session.env));
      const current = row.at <= (session.state.movedAt ?? 0) ? withoutMessageIds(item) : item;
      if (current?.type === "draft") {
        const items = await reviewed(session, bot, current);
        return store.commit(() => this.#replace(row, items));
      }
      sent = current && (await deliver(session, bot, current));
    } catch (error) {
      if (error instanceof ChannelError && error.change) await applyChange(session, error.change);
      store.state.uploadsBegun = undefined;
      return store.commit(() => this.#fail(row, error));
    }
    store.state.uploadsBegun = undefined;
    store.commit(() => {
      this.#remove(seq, seq + (item.type === "bundle" ? item.bundle.parts.length : 0));
      if (sent?.sequence === highestSequence(session) + 1) session.state.sequence = sent.sequence;
    });
    if (item.type === "file") this.#waiters.get(item.blob)?.resolve(sent?.form ?? "file");
  }

  /** Counted beforehand, since a large file can reset the object, and would then do so for ever. */
  #countUpload(): void {
    const { store } = this.#session;
    const begun = store.state.uploadsBegun ?? 0;
    if (begun >= MAX_RESETS)
      throw new ChannelError("The bot was reset each time that it sent this file.", { permanent: true });
    store.commit(() => {
      store.state.uploadsBegun = begun + 1;
    });
  }

  #remove(first: number, last: number): void {
    deleteItems(this.#session.store).run({ first, last });
    this.#head.forget();
  }

  #fail({ seq, at, attempts, item }: OutboxRow, error: unknown): void {
    const { store, log } = this.#session;
    const refusal = error instanceof ChannelError ? error : undefined;
    const hasMoved = refusal?.change?.type === "moved" && attempts < MAX_MOVES;
    const wait = hasMoved ? 0 : (refusal?.retryAfterMs ?? backoff(attempts, SECOND, 10 * MINUTE));
    const dueAt = Date.now() + wait;
    const isFinal = !hasMoved && (refusal?.permanent || dueAt > at + GIVE_UP_AFTER);
    log[isFinal ? "error" : "warn"](isFinal ? "send.abandoned" : "send.failed", {
      type: item.type,
      error,
      retryInMs: isFinal ? undefined : wait,
    });

    const partsFollow = item.type === "bundle" && !refusal?.mayHaveArrived;
    if (isFinal && (partsFollow || item.type === "retract")) {
      this.#remove(seq, seq);
      return;
    }
    const failure = isFinal ? this.#session.redact(explain(error)) : null;
    recordAttempt(store).run({ seq, attempts: attempts + 1, dueAt, failure });
    this.#head.forget();
    if (failure === null) return;
    recordUndelivered(this.#session, failure);
    if (item.type === "bundle") this.#remove(seq + 1, seq + item.bundle.parts.length);
    if (item.type === "file") this.#waiters.get(item.blob)?.reject(error);
    this.forgetUndelivered(FAILURES_KEPT);
  }
}
