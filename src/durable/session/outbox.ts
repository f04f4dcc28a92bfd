import { and, count, desc, eq, isNotNull, isNull, notInArray, sql } from "drizzle-orm";
import { ChannelError, explain, type Language, type Pace, type Part, type Reply } from "nahida-sdk";
import { renderParts } from "../../core/rich-text/parts.ts";
import { backoff, DAY, MINUTE, SECOND, sleep } from "../../core/time.ts";
import { channelOf, sendPart } from "../../host/channels.ts";
import { configOf } from "../../host/plugin-context.ts";
import { lastBot, recentBot } from "../current-bot.ts";
import { ownersOf, tellOwners } from "./owners.ts";
import { outbox } from "./schema.ts";
import type { Session } from "./session.ts";
import { param, statement } from "./statements.ts";
import type { Copy } from "./store.ts";
import type { Duty } from "./watchdog.ts";

const GIVE_UP_AFTER = DAY;
const FAILURES_KEPT = 50;
const MANY_PARTS = 10;

/** For another session, which picks the language. It drops a key that it has seen. */
export interface Notice {
  key: string;
  markdown: Record<Language, string>;
  /** The code of a request that the reader is asked to approve or deny. */
  decides?: string;
}

export type OutboxItem = { type: "part"; part: Part } | { type: "owners"; notice: Notice };
type OutboxRow = typeof outbox.$inferSelect;

const isThis = eq(outbox.seq, param("seq"));
const insertItem = statement((database) =>
  database
    .insert(outbox)
    .values({ at: param("at"), dueAt: param("at"), item: param("item") })
    .prepare(),
);
const selectHead = statement((database) =>
  database.select().from(outbox).where(isNull(outbox.failure)).orderBy(outbox.seq).limit(1).prepare(),
);
const deleteItem = statement((database) => database.delete(outbox).where(isThis).prepare());
const recordFailure = statement((database) =>
  database
    .update(outbox)
    .set({ attempts: sql`attempts + 1`, dueAt: sql`${param("dueAt")}`, failure: sql`${param("failure")}` })
    .where(isThis)
    .prepare(),
);
const countFailed = statement((database) =>
  database.select({ parts: count() }).from(outbox).where(isNotNull(outbox.failure)).prepare(),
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
  /** When the chat will have its whole burst again. */
  #restedAt = 0;

  constructor(session: Session) {
    this.#session = session;
    this.#head = session.store.copy(() => selectHead(session.store).get());
  }

  /** Inside a commit. In a group the first part quotes `messageId`. */
  say({ markdown, buttons }: Reply, messageId?: string): void {
    const { chat } = this.#session;
    const { limits } = channelOf(chat).item;
    const text = this.#session.redact(markdown);
    let parts: Part[] = renderParts(text, limits);
    // Formatting can fill a part long before its text does. Each part is a row, a fetch and a wait.
    if (parts.length > MANY_PARTS + (2 * text.length) / limits.length)
      parts = renderParts(text, { ...limits, spans: 0 });
    for (const [index, part] of parts.entries()) {
      if (index === 0 && chat.kind === "group") part.replyTo = messageId;
      if (index === parts.length - 1) part.buttons = buttons;
      this.#add({ type: "part", part });
    }
  }

  /** Inside a commit. It goes to every owner's private chat. */
  tellOwners(notice: Notice): void {
    this.#add({ type: "owners", notice });
  }

  #add(item: OutboxItem): void {
    insertItem(this.#session.store).run({ at: Date.now(), item });
    this.#head.forget();
  }

  undelivered(): number {
    return countFailed(this.#session.store).get()?.parts ?? 0;
  }

  /** Inside a commit. */
  forgetUndelivered(keep = 0): void {
    deleteOldFailed(this.#session.store).run({ keep });
  }

  dueAt(): number | undefined {
    return this.#head.get()?.dueAt;
  }

  async work(): Promise<void> {
    const row = this.#head.get();
    if (!row) return;
    const { store } = this.#session;
    const failure = await this.#deliver(row).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    store.commit(() => {
      if (failure) this.#fail(row, failure.error);
      else deleteItem(store).run({ seq: row.seq });
      this.#head.forget();
    });
  }

  async #deliver({ item, attempts }: OutboxRow): Promise<void> {
    const session = this.#session;
    const { env, chat } = session;
    // A first try does not wait for D1. A later one may need a token that has been put right since.
    const bot = (attempts === 0 ? lastBot(env) : undefined) ?? (await recentBot(env));
    if (item.type === "owners")
      return tellOwners(env, bot, await ownersOf(await session.database(), bot), item.notice);
    const { plugin, item: channel } = channelOf(chat);
    await this.#keepPace(channel.pace(chat, configOf(bot, plugin)));
    await sendPart(chat, item.part, session.surroundings(bot));
    session.emit(bot, "message.sent", { chat, part: item.part });
  }

  async #keepPace({ burst, intervalMs }: Pace): Promise<void> {
    const wait = this.#restedAt - (burst - 1) * intervalMs - Date.now();
    if (wait > 0) await sleep(wait);
    this.#restedAt = Math.max(this.#restedAt, Date.now()) + intervalMs;
  }

  #fail({ seq, at, attempts }: OutboxRow, error: unknown): void {
    const { store, log } = this.#session;
    const refusal = error instanceof ChannelError ? error : undefined;
    const wait = refusal?.retryAfterMs ?? backoff(attempts, SECOND, 10 * MINUTE);
    const dueAt = Date.now() + wait;
    const isFinal = refusal?.permanent || dueAt > at + GIVE_UP_AFTER;
    recordFailure(store).run({ seq, dueAt, failure: isFinal ? this.#session.redact(explain(error)) : null });
    if (isFinal) {
      this.forgetUndelivered(FAILURES_KEPT);
      log.error("send.abandoned", { error });
    } else {
      log.warn("send.failed", { error, retryInMs: wait });
    }
  }
}
