import { eq, sql } from "drizzle-orm";
import type { Delegation, Job, Sender } from "nahida-sdk";
import { missedSince, nextDue, type Schedule } from "../../../core/schedule.ts";
import { jobs } from "../schema.ts";
import type { Session } from "../session.ts";
import { param, statement } from "../storage/statements.ts";
import type { Copy } from "../storage/store.ts";
import type { Duty } from "../watchdog.ts";
import { type Due, startJobRun } from "./job-runs.ts";

export interface StoredJob extends Delegation {
  id: number;
  kind: Job["kind"];
  text: string;
  /** The heartbeat has none, since the cron trigger drives it. */
  schedule?: Schedule;
  sender: Sender;
  tainted: boolean;
  isPaused?: boolean;
  nextAt?: number;
  /** A run that failed, and when it is tried again. */
  retry?: { at: number; due: Due };
  /** The task of the run that is under way. */
  task?: number;
  /** Due times in a row whose runs failed. */
  failures: number;
  /** When it last sent something, and how many such messages in a row could never be delivered. */
  sentAt?: number;
  undelivered?: number;
  /** Its counted tokens on a day, and whether the chat has been told that a cap stopped it. */
  spent?: { day: string; tokens: number; isTold?: boolean };
  /** Of the heartbeat: when it last beat, and what it has lately said. */
  beatAt?: number;
  alerts?: { at: number; text: string }[];
}

const isThis = eq(jobs.id, param("id"));
const selectJob = statement((database) => database.select().from(jobs).where(isThis).prepare());
const selectAll = statement((database) => database.select().from(jobs).orderBy(jobs.id).prepare());
const selectFirst = statement((database) =>
  database
    .select({ id: jobs.id, dueAt: jobs.dueAt })
    .from(jobs)
    .orderBy(sql`${jobs.dueAt} NULLS LAST`, jobs.id)
    .limit(1)
    .prepare(),
);
const upsertJob = statement((database) =>
  database
    .insert(jobs)
    .values({ id: param("id"), dueAt: param("dueAt"), job: param("job") })
    .onConflictDoUpdate({ target: jobs.id, set: { dueAt: sql`excluded.due_at`, job: sql`excluded.job` } })
    .prepare(),
);
const deleteJob = statement((database) => database.delete(jobs).where(isThis).prepare());

function dueOf({ isPaused, nextAt = Infinity, retry }: StoredJob): number {
  return isPaused ? Infinity : Math.min(nextAt, retry?.at ?? Infinity);
}

/** A session's schedules. A run starts in the commit that moves its job on, so each due time has exactly one. */
export class Jobs implements Duty {
  readonly #session: Session;
  readonly #first: Copy<{ id: number; dueAt: number | null } | undefined>;

  constructor(session: Session) {
    const { store } = session;
    this.#session = session;
    this.#first = store.copy(() => (store.has(jobs) ? selectFirst(store).get() : undefined));
  }

  all(): StoredJob[] {
    const { store } = this.#session;
    return store.has(jobs)
      ? selectAll(store)
          .all()
          .map((row) => row.job)
      : [];
  }

  hasAny(): boolean {
    return this.#first.get() !== undefined;
  }

  get(id: number): StoredJob | undefined {
    const { store } = this.#session;
    return store.has(jobs) ? selectJob(store).get({ id })?.job : undefined;
  }

  /** Inside a commit, as are all changes. A job with nothing left to do goes. */
  save(job: StoredJob): void {
    const { store } = this.#session;
    const dueAt = dueOf(job);
    store.need(jobs);
    if (job.schedule && dueAt === Infinity && !job.isPaused && job.task === undefined)
      deleteJob(store).run({ id: job.id });
    else upsertJob(store).run({ id: job.id, dueAt: dueAt === Infinity ? null : dueAt, job });
    this.#first.forget();
  }

  /** It stops a run that is under way too. */
  remove(job: StoredJob): void {
    const { store, tasks } = this.#session;
    const task = job.task === undefined ? undefined : tasks.get(job.task);
    if (task) tasks.stop(task);
    deleteJob(store).run({ id: job.id });
    this.#first.forget();
  }

  dueAt(): number | undefined {
    return this.#session.state.hasLeft ? undefined : (this.#first.get()?.dueAt ?? undefined);
  }

  async work(): Promise<void> {
    const session = this.#session;
    const first = this.get(this.#first.get()?.id ?? -1);
    if (!first) return;
    const standing = await session.standingOf(first.sender);
    const job = this.get(first.id);
    const now = Date.now();
    if (!job?.schedule || dueOf(job) > now) return;

    const { schedule, nextAt = Infinity, retry } = job;
    const isRetry = retry && nextAt > now;
    const due = isRetry ? retry.due : { at: nextAt, missed: missedSince(schedule, nextAt, now), tries: 0 };
    if (!isRetry) job.nextAt = nextDue(schedule, now);
    job.retry = undefined;
    session.store.commit(() => this.save(startJobRun(session, standing, job, due)));
  }
}
