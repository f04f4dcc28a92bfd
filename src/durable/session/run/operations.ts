import { count, eq, min, sql } from "drizzle-orm";
import { InputError, type Polling, type Sender } from "nahida-sdk";
import { randomCode } from "../../../core/codes.ts";
import { MINUTE, SECOND, withTimeout } from "../../../core/time.ts";
import { pluginContext } from "../../../host/plugin-context.ts";
import { recentBot } from "../../current-bot.ts";
import { operations } from "../schema.ts";
import type { Session } from "../session.ts";
import type { Outcome } from "../storage/inbox.ts";
import { param, statement } from "../storage/statements.ts";
import type { Copy } from "../storage/store.ts";
import type { Duty } from "../watchdog.ts";

const MAX_OPEN = 20;
const POLL_SECONDS = 20;

export function nextPoll({ everySeconds }: Polling, deadline: number): number {
  return Math.min(deadline, Date.now() + Math.max(1, everySeconds) * SECOND);
}

/** A tool call that ends later. `sender` caused it, and the run that it starts has their rights. */
export type Operation = { sender: Sender; messageId?: string; tool: string; callId?: string } & (
  | { waitsFor: "owner"; arguments: string }
  | { waitsFor: "plugin"; plugin: string }
  /** Its row expires each time that it is to be asked about. */
  | { waitsFor: "poll"; ticket: string; deadline: number }
);

const isThis = eq(operations.code, param("code"));
const insertOperation = statement((database) =>
  database
    .insert(operations)
    .values({ code: param("code"), expiresAt: param("expiresAt"), operation: param("operation") })
    .prepare(),
);
const selectOperation = statement((database) => database.select().from(operations).where(isThis).prepare());
const selectAll = statement((database) => database.select().from(operations).prepare());
const selectOldest = statement((database) =>
  database.select().from(operations).orderBy(operations.expiresAt).limit(1).prepare(),
);
const postpone = statement((database) =>
  database
    .update(operations)
    .set({ expiresAt: sql`${param("expiresAt")}` })
    .where(isThis)
    .prepare(),
);
const deleteOperation = statement((database) => database.delete(operations).where(isThis).prepare());
const summarise = statement((database) =>
  database
    .select({ open: count(), firstExpiry: min(operations.expiresAt) })
    .from(operations)
    .prepare(),
);

/** Calls that wait. Waiting is a row and an alarm, and each ends exactly once, as an item in the inbox. */
export class Operations implements Duty {
  readonly #session: Session;
  /** Codes whose operations are about to be added, by calls that run side by side, and since when. */
  readonly #reserved = new Map<string, number>();
  readonly #summary: Copy<{ open: number; firstExpiry: number | null } | undefined>;

  constructor(session: Session) {
    this.#session = session;
    this.#summary = session.store.copy(() =>
      session.store.has(operations) ? summarise(session.store).get() : undefined,
    );
  }

  get open(): number {
    return this.#summary.get()?.open ?? 0;
  }

  all(): { code: string; operation: Operation }[] {
    return this.open > 0 ? selectAll(this.#session.store).all() : [];
  }

  /** Throws if the session has no room for another. */
  newCode(): string {
    for (const [code, at] of this.#reserved) if (Date.now() - at > MINUTE) this.#reserved.delete(code);
    if (this.open + this.#reserved.size >= MAX_OPEN)
      throw new InputError(`${MAX_OPEN} calls are waiting already. Try again when some have ended.`);
    const code = randomCode(8);
    this.#reserved.set(code, Date.now());
    return code;
  }

  /** Inside a commit. */
  add(code: string, expiresAt: number, operation: Operation): void {
    this.#reserved.delete(code);
    this.#session.store.need(operations);
    insertOperation(this.#session.store).run({ code, expiresAt, operation });
    this.#summary.forget();
  }

  /** Inside a commit. */
  drop(code: string): void {
    deleteOperation(this.#session.store).run({ code });
    this.#summary.forget();
  }

  /** Inside a commit. A call that was made again after a reset, and has its result now, is owed no other. */
  dropOf(callId: string): void {
    const { inbox } = this.#session;
    for (const { code, operation } of this.all()) if (operation.callId === callId) this.drop(code);
    for (const row of inbox.rows("queue"))
      if (row.item.type === "outcome" && row.item.callId === callId) inbox.remove(row);
  }

  /** Inside a commit. Their outcomes are dropped when they come. */
  clear(): void {
    if (this.open > 0) this.#session.store.empty(operations);
    this.#summary.forget();
  }

  /** False if no call with this code is waiting for an owner. */
  decide(code: string, decision: "approve" | "deny"): boolean {
    const operation = this.#waiting(code);
    if (operation?.waitsFor !== "owner") return false;
    this.#end(
      code,
      operation,
      decision === "approve" ? { status: "approved", arguments: operation.arguments } : { status: "denied" },
    );
    return true;
  }

  /** False if no call with this code is waiting for this plugin. */
  finish(code: string, plugin: string, result: string): boolean {
    const operation = this.#waiting(code);
    if (operation?.waitsFor !== "plugin" || operation.plugin !== plugin) return false;
    this.#end(code, operation, { status: "finished", result });
    return true;
  }

  #waiting(code: string): Operation | undefined {
    const row = this.open > 0 ? selectOperation(this.#session.store).get({ code }) : undefined;
    return row && row.expiresAt > Date.now() ? row.operation : undefined;
  }

  #end(code: string, { sender, messageId, tool, callId }: Operation, outcome: Outcome): void {
    const session = this.#session;
    session.commit(() => {
      this.drop(code);
      session.inbox.add("queue", { type: "outcome", sender, messageId, code, tool, callId, outcome });
    });
    session.log.info("operation.ended", { code, tool, status: outcome.status });
  }

  dueAt(): number | undefined {
    return this.#summary.get()?.firstExpiry ?? undefined;
  }

  async work(): Promise<void> {
    const row = selectOldest(this.#session.store).get();
    if (!row || row.expiresAt > Date.now()) return;
    const { code, operation } = row;
    if (operation.waitsFor === "poll") return this.#poll(code, operation);
    this.#end(code, operation, { status: operation.waitsFor === "owner" ? "unanswered" : "timed out" });
  }

  async #poll(code: string, operation: Operation & { waitsFor: "poll" }): Promise<void> {
    const session = this.#session;
    const { tool, ticket, deadline } = operation;
    const bot = await recentBot(session.env);
    const owned = bot.tools.get(tool);
    const polling = owned?.item.polling;
    const isOver =
      polling &&
      (await withTimeout(POLL_SECONDS, undefined, (signal) =>
        polling.isOver(ticket, pluginContext(owned.plugin, session.surroundings(bot), signal)),
      ).catch((error: unknown) => void session.log.warn("operation.unpolled", { code, tool, error })));
    if (!selectOperation(session.store).get({ code })) return;
    if (isOver) return this.#end(code, operation, { status: "ready", ticket });
    if (!polling || Date.now() >= deadline) return this.#end(code, operation, { status: "timed out" });
    session.commit(() => {
      postpone(session.store).run({ code, expiresAt: nextPoll(polling, deadline) });
      this.#summary.forget();
    });
  }
}
