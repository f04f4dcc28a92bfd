import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Chat, TaskKind, TaskStatus } from "nahida-sdk";

/** The directory. Each session writes its own row, and only when that would mislead otherwise. */
export const sessions = sqliteTable(
  "sessions",
  {
    id: text().primaryKey(),
    kind: text().$type<Chat["kind"]>().notNull(),
    name: text().notNull(),
    activeAt: integer("active_at").notNull(),
    /** When the sweep is to make sure that it is at work. */
    dueAt: integer("due_at"),
    undelivered: integer().notNull().default(0),
    hasJobs: integer("has_jobs", { mode: "boolean" }).notNull().default(false),
  },
  (table) => [index("sessions_due").on(table.dueAt).where(sql`due_at IS NOT NULL`)],
);

/** The task ledger. An id starts with its session's, so that one session's tasks lie together. */
export const tasks = sqliteTable(
  "tasks",
  {
    id: text().primaryKey(),
    kind: text().$type<TaskKind>().notNull(),
    job: integer(),
    label: text().notNull(),
    status: text().$type<TaskStatus>().notNull(),
    dueAt: integer("due_at"),
    missed: integer().notNull(),
    /** 0 once it is to be erased. */
    queuedAt: integer("queued_at").notNull(),
    startedAt: integer("started_at"),
    endedAt: integer("ended_at"),
    tokens: integer().notNull(),
    fault: text(),
    /** The lane that it holds or waits for a place in, and until when. Null once it has ended. */
    lane: text(),
    leasedUntil: integer("leased_until"),
  },
  (table) => [
    index("tasks_queued").on(table.queuedAt),
    index("tasks_open").on(table.lane, table.status, table.leasedUntil).where(sql`lane IS NOT NULL`),
  ],
);

/** People who are being erased. A row goes when the day is over, with the usage that their caps needed. */
export const erasures = sqliteTable("erasures", {
  person: text().primaryKey(),
  identities: text({ mode: "json" }).$type<string[]>().notNull(),
  /** The last group that is done. Null when all are. */
  cursor: text(),
  /** How often they have asked. */
  asked: integer().notNull(),
  endsAt: integer("ends_at").notNull(),
});
