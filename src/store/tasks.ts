import {
  and,
  count,
  desc,
  eq,
  getTableColumns,
  gt,
  gte,
  inArray,
  isNotNull,
  isNull,
  lt,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import type { TaskKind, TaskRecord, TaskStatus } from "nahida-sdk";
import { type Database, prepared } from "./database.ts";
import { listOf, rowsFor } from "./lists.ts";
import { tasks } from "./tables/work.ts";

const { lane: _lane, leasedUntil: _leasedUntil, ...RECORD } = getTableColumns(tasks);

export interface Lane {
  name: string;
  places: number;
}

function inLane({ name }: Lane, status: "queued" | "running"): SQL | undefined {
  return and(eq(tasks.lane, name), eq(tasks.status, status), gt(tasks.leasedUntil, Date.now()));
}

function hasPlace(lane: Lane): SQL {
  return sql`(SELECT count(*) FROM ${tasks} WHERE ${inLane(lane, "running")}) < ${lane.places}`;
}

function ofSession(session: string): SQL | undefined {
  // "0" is the character after "/".
  return and(gt(tasks.id, `${session}/`), lt(tasks.id, `${session}0`));
}

/** Records tasks that needed no child session, and have ended already. */
export const putEndedTasks = prepared((database) =>
  database.insert(tasks).select(rowsFor(tasks)).onConflictDoNothing().toSQL(),
);

/** Records a task as queued, and as running if it has been given a place or one is free. */
export async function leaseTask(
  database: Database,
  task: TaskRecord,
  lane: Lane,
  { waitsUntil, runsUntil }: { waitsUntil: number; runsUntil: number },
): Promise<boolean> {
  const [, leased] = await database.batch([
    database
      .insert(tasks)
      .values({ ...task, lane: lane.name, leasedUntil: waitsUntil })
      .onConflictDoNothing(),
    database
      .update(tasks)
      .set({ status: "running", startedAt: Date.now(), leasedUntil: runsUntil })
      .where(and(eq(tasks.id, task.id), or(eq(tasks.status, "running"), hasPlace(lane))))
      .returning({ id: tasks.id }),
  ]);
  return leased.length > 0;
}

/** Records a task's end, and keeps its place until `heldUntil` for the task that has waited longest. Returns that. */
export async function endTask(
  database: Database,
  task: TaskRecord,
  lane: Lane,
  heldUntil: number,
): Promise<string | undefined> {
  const { status, startedAt, endedAt, tokens, fault } = task;
  const ended = { status, startedAt, endedAt, tokens, fault, lane: null, leasedUntil: null };
  const oldest = database
    .select({ id: tasks.id })
    .from(tasks)
    .where(inLane(lane, "queued"))
    .orderBy(tasks.leasedUntil)
    .limit(1);
  const [, [next]] = await database.batch([
    database.insert(tasks).values(task).onConflictDoUpdate({ target: tasks.id, set: ended }),
    database
      .update(tasks)
      .set({ status: "running", leasedUntil: heldUntil })
      .where(and(inArray(tasks.id, oldest), hasPlace(lane)))
      .returning({ id: tasks.id }),
  ]);
  return next?.id;
}

export interface TaskQuery {
  session?: string;
  /** `any` leaves out sub-agents. */
  job?: number | "any";
  status?: TaskStatus;
  /** The id of the last task of the page before. */
  after?: string;
  limit: number;
}

/** The newest first. */
export function listTasks(
  database: Database,
  { session, job, status, after, limit }: TaskQuery,
): Promise<TaskRecord[]> {
  // With a session, `+` keeps SQLite from walking every session's tasks in the order of time.
  const queuedAt = session === undefined ? sql`${tasks.queuedAt}` : sql`+${tasks.queuedAt}`;
  return database
    .select(RECORD)
    .from(tasks)
    .where(
      and(
        gt(queuedAt, 0),
        session === undefined ? undefined : ofSession(session),
        job === undefined ? undefined : job === "any" ? isNotNull(tasks.job) : eq(tasks.job, job),
        status && eq(tasks.status, status),
        after === undefined
          ? undefined
          : sql`(queued_at, id) < (SELECT queued_at, id FROM ${tasks} WHERE id = ${after})`,
      ),
    )
    .orderBy(desc(queuedAt), desc(tasks.id))
    .limit(limit);
}

export interface TaskMetric {
  kind: TaskKind;
  status: TaskStatus;
  count: number;
  tokens: number;
  /** Means, in milliseconds. */
  lateMs: number | null;
  waitMs: number | null;
  runMs: number | null;
}

export function taskMetrics(database: Database, since: number): Promise<TaskMetric[]> {
  return database
    .select({
      kind: tasks.kind,
      status: tasks.status,
      count: count(),
      tokens: sql<number>`total(tokens)`,
      lateMs: sql<number | null>`avg(queued_at - due_at)`,
      waitMs: sql<number | null>`avg(started_at - queued_at)`,
      runMs: sql<number | null>`avg(ended_at - started_at)`,
    })
    .from(tasks)
    .where(gte(tasks.queuedAt, since))
    .groupBy(tasks.kind, tasks.status);
}

/** Hides a session's tasks but for those named, and leaves them for retention to remove with their child sessions. */
export async function expireTasksBut(
  database: Database,
  session: string,
  spared: { ids: string[]; jobs: number[] },
): Promise<void> {
  const isOfOtherJob = or(isNull(tasks.job), notInArray(tasks.job, listOf(spared.jobs)));
  await database
    .update(tasks)
    .set({ label: "", fault: null, queuedAt: 0 })
    .where(and(ofSession(session), notInArray(tasks.id, listOf(spared.ids)), isOfOtherJob));
}

export function oldTasks(
  database: Database,
  before: number,
  limit: number,
): Promise<Pick<TaskRecord, "id" | "kind">[]> {
  return database
    .select({ id: tasks.id, kind: tasks.kind })
    .from(tasks)
    .where(lt(tasks.queuedAt, before))
    .orderBy(tasks.queuedAt)
    .limit(limit);
}

export async function deleteTasks(database: Database, ids: string[]): Promise<void> {
  await database.delete(tasks).where(inArray(tasks.id, listOf(ids)));
}
