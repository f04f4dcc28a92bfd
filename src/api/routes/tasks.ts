import * as z from "zod";
import { TASK_KINDS, TASK_STATUSES } from "../../sdk/tasks.ts";
import { defineRoute } from "../route.ts";
import { page, paging, time, whole } from "../shapes.ts";

const kind = z.enum(TASK_KINDS);
const status = z.enum(TASK_STATUSES);
const mean = z.number().nullable();

export const listTasks = defineRoute({
  method: "get",
  path: "/tasks",
  summary: "The task ledger, newest first",
  input: z.strictObject({
    ...paging,
    session: z.string().optional(),
    job: whole().optional(),
    status: status.optional(),
  }),
  output: page(
    z.object({
      id: z.string(),
      kind,
      job: z.int().nullable(),
      label: z.string(),
      status,
      dueAt: time.nullable(),
      missed: z.int(),
      queuedAt: time,
      startedAt: time.nullable(),
      endedAt: time.nullable(),
      tokens: z.int(),
      fault: z.string().nullable(),
    }),
  ),
});

export const readTaskMetrics = defineRoute({
  method: "get",
  path: "/tasks/metrics",
  summary: "Count tasks by kind and status, with their mean lateness, queue wait and length in milliseconds",
  input: z.strictObject({ hours: whole(1, 24 * 366).default(24) }),
  output: z.object({
    lines: z.array(
      z.object({ kind, status, count: z.int(), tokens: z.number(), lateMs: mean, waitMs: mean, runMs: mean }),
    ),
  }),
});
