import { TASK_KINDS, TASK_STATUSES } from "nahida-sdk";
import * as z from "zod";
import { HOUR } from "../../core/time.ts";
import { recentBot } from "../../durable/current-bot.ts";
import { openDatabase } from "../../store/database.ts";
import { listTasks, taskMetrics } from "../../store/tasks.ts";
import { route } from "./route.ts";

const kind = z.enum(TASK_KINDS);
const status = z.enum(TASK_STATUSES);
const time = z.number().nullable();

export const TASK_ROUTES = [
  route({
    method: "get",
    path: "/tasks",
    summary: "Read the task ledger, newest first",
    input: z.strictObject({
      session: z.string().optional(),
      job: z.coerce.number().int().optional(),
      status: status.optional(),
      after: z.string().optional().describe("The id of the last task of the page before."),
      limit: z.coerce.number().int().min(1).max(200).default(50),
    }),
    output: z.object({
      tasks: z.array(
        z.object({
          ...{ id: z.string(), kind, job: z.int().nullable(), label: z.string(), status },
          ...{ dueAt: time, missed: z.int(), queuedAt: z.number(), startedAt: time, endedAt: time },
          ...{ tokens: z.int(), fault: z.string().nullable() },
        }),
      ),
    }),
    async handle(query, { env }) {
      // Migrates a new database.
      await recentBot(env);
      return { tasks: await listTasks(openDatabase(env.DB), query) };
    },
  }),
  route({
    method: "get",
    path: "/tasks/metrics",
    summary:
      "Count tasks by kind and status, with their mean lateness, queue wait and length in milliseconds",
    input: z.strictObject({
      hours: z.coerce
        .number()
        .min(1)
        .max(24 * 366)
        .default(24),
    }),
    output: z.object({
      lines: z.array(
        z.object({
          kind,
          status,
          count: z.int(),
          tokens: z.number(),
          lateMs: time,
          waitMs: time,
          runMs: time,
        }),
      ),
    }),
    async handle({ hours }, { env }) {
      await recentBot(env);
      return { lines: await taskMetrics(openDatabase(env.DB), Date.now() - hours * HOUR) };
    },
  }),
];
