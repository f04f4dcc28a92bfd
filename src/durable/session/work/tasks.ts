import { and, desc, eq, isNull, lte, min, notInArray, sql } from "drizzle-orm";
import type { Sender, TaskEnding, TaskKind } from "nahida-sdk";
import { MINUTE, SECOND } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { recentBot } from "../../current-bot.ts";
import { tasks } from "../schema.ts";
import type { Session } from "../session.ts";
import { param, statement } from "../storage/statements.ts";
import type { Copy } from "../storage/store.ts";
import type { Duty } from "../watchdog.ts";
import { agentEnded, checkYield, endYield } from "./agent-results.ts";
import { type Due, jobRunEnded } from "./job-runs.ts";
import type { Order, TaskResult } from "./orders.ts";

const ENDED_KEPT = 30;

/** A child session, as its parent knows it. */
export interface Task {
  number: number;
  kind: TaskKind;
  label: string;
  /** Whether outside text may be behind its label. */
  tainted: boolean;
  sender: Sender;
  messageId?: string;
  spawnedAt: number;
  timeoutSeconds: number;
  status: "running" | TaskEnding;
  /** Until the child has it. */
  order?: Order;
  /** Whether its tokens have been counted. */
  isReported?: boolean;
  /** Of a sub-agent: the call and the run that spawned it, its result, and what has become of that. */
  key?: string;
  run?: string;
  result?: TaskResult;
  isHeld?: boolean;
  takenBy?: string;
  /** Of a job's run. */
  job?: { id: number; due: Due };
}

const isThis = eq(tasks.number, param("number"));
const selectTask = statement((database) => database.select().from(tasks).where(isThis).prepare());
const selectAll = statement((database) => database.select().from(tasks).orderBy(tasks.number).prepare());
const selectDue = statement((database) =>
  database
    .select()
    .from(tasks)
    .where(lte(tasks.dueAt, param("now")))
    .prepare(),
);
const selectFirstDue = statement((database) =>
  database
    .select({ at: min(tasks.dueAt) })
    .from(tasks)
    .prepare(),
);
const upsertTask = statement((database) =>
  database
    .insert(tasks)
    .values({ number: param("number"), dueAt: param("dueAt"), task: param("task") })
    .onConflictDoUpdate({
      target: tasks.number,
      set: { dueAt: sql`excluded.due_at`, task: sql`excluded.task` },
    })
    .prepare(),
);
const deleteTask = statement((database) => database.delete(tasks).where(isThis).prepare());
const deleteOld = statement((database) => {
  const isOver = and(isNull(tasks.dueAt), sql`task ->> 'isHeld' IS NULL`);
  const newest = database
    .select({ number: tasks.number })
    .from(tasks)
    .where(isOver)
    .orderBy(desc(tasks.number))
    .limit(ENDED_KEPT);
  return database
    .delete(tasks)
    .where(and(isOver, notInArray(tasks.number, newest)))
    .prepare();
});

/** A session's children. Each is handed its order until it has it, and is looked at again if it stays silent. */
export class Tasks implements Duty {
  readonly #session: Session;
  readonly #firstDue: Copy<number | undefined>;
  readonly #ends = new Map<number, PromiseWithResolvers<void>>();

  constructor(session: Session) {
    const { store } = session;
    this.#session = session;
    this.#firstDue = store.copy(() =>
      store.has(tasks) ? (selectFirstDue(store).get()?.at ?? undefined) : undefined,
    );
  }

  all(): Task[] {
    const { store } = this.#session;
    return store.has(tasks)
      ? selectAll(store)
          .all()
          .map((row) => row.task)
      : [];
  }

  get(number: number): Task | undefined {
    return this.#row(number)?.task;
  }

  #row(number: number): typeof tasks.$inferSelect | undefined {
    const { store } = this.#session;
    return store.has(tasks) ? selectTask(store).get({ number }) : undefined;
  }

  /** Inside a commit, as are all changes. With no `dueAt`, that stays as it is. */
  save(task: Task, dueAt: number | null = this.#row(task.number)?.dueAt ?? null): void {
    const { store } = this.#session;
    store.need(tasks);
    if (task.job && dueAt === null) deleteTask(store).run({ number: task.number });
    else upsertTask(store).run({ number: task.number, dueAt, task });
    this.#firstDue.forget();
  }

  /** Its result, if one still comes, is dropped. */
  stop(task: Task): void {
    this.save({ ...task, status: "stopped" }, 0);
    this.#ends.get(task.number)?.resolve();
  }

  /** Stops those that `isMeant` picks, and forgets what they were about. */
  erase(isMeant: (task: Task) => boolean): void {
    for (const task of this.all().filter(isMeant)) {
      const row = this.#row(task.number);
      const blank = { ...task, label: "", order: undefined, result: undefined, isHeld: undefined };
      if (row?.dueAt === null) deleteTask(this.#session.store).run({ number: task.number });
      else this.stop(blank);
    }
    checkYield(this.#session);
  }

  /** Resolves when a task that is running has ended. */
  endOf(number: number): Promise<void> {
    const end = this.#ends.get(number) ?? Promise.withResolvers<void>();
    this.#ends.set(number, end);
    return end.promise.finally(() => this.#ends.delete(number));
  }

  /** Takes a child's result. The same again changes nothing. */
  settle(bot: Bot, number: number, result: TaskResult): void {
    const session = this.#session;
    const task = this.get(number);
    if (!task || task.isReported) return;
    session.commit(() => {
      const isAwaited = task.status === "running";
      const status = task.status === "running" ? result.status : task.status;
      const ended = {
        ...task,
        order: undefined,
        isReported: true,
        status,
      };
      this.save(ended, null);
      session.ledger.countForChat(result.chatTokens);
      if (task.job) jobRunEnded(session, bot, { ...task.job, number }, { ...result, status });
      else if (isAwaited) agentEnded(session, bot, ended, result);
      deleteOld(session.store).run();
    });
    this.#ends.get(number)?.resolve();
  }

  dueAt(): number | undefined {
    const first = this.#firstDue.get();
    const until = this.#session.state.yielded?.until;
    return until === undefined ? first : Math.min(until, first ?? until);
  }

  async work(): Promise<void> {
    const session = this.#session;
    const now = Date.now();
    if ((session.state.yielded?.until ?? Infinity) <= now)
      session.store.commit(() => endYield(session, "late"));
    const handed = await Promise.allSettled(
      selectDue(session.store)
        .all({ now })
        .map(({ task }) => this.#hand(task)),
    );
    const failure = handed.find((outcome) => outcome.status === "rejected");
    if (failure) throw failure.reason;
  }

  async #hand({ number, order, status, timeoutSeconds }: Task): Promise<void> {
    const session = this.#session;
    const bot = await recentBot(session.env);
    const { locationHint } = bot.settings;
    const child = session.env.SESSIONS.getByName(`${session.id}/${number}`, { locationHint });
    if (!(await child.assign(order, status === "running" ? "run" : "stop"))) {
      const lost = {
        status: "failed",
        text: "It is gone.",
        tainted: false,
        tokens: 0,
        chatTokens: 0,
      } as const;
      return this.settle(bot, number, lost);
    }
    const task = this.get(number);
    // If it has been stopped meanwhile, it is due again already.
    if (task?.status !== status) return;
    const dueAt = task.isReported ? null : Date.now() + timeoutSeconds * SECOND + MINUTE;
    session.store.commit(() => this.save({ ...task, order: undefined }, dueAt));
  }
}
