import * as routes from "../../api/routes/tasks.ts";
import { HOUR } from "../../core/time.ts";
import { listTasks, taskMetrics } from "../../store/tasks.ts";
import { databaseOf, handle } from "./handler.ts";
import { pageOf } from "./pages.ts";

export const TASKS = [
  handle(routes.listTasks, async ({ cursor, limit, ...filters }, { env }) => {
    const rows = await listTasks(await databaseOf(env), { ...filters, after: cursor, limit: limit + 1 });
    return pageOf(rows, limit, ({ id }) => id);
  }),
  handle(routes.readTaskMetrics, async ({ hours }, { env }) => ({
    lines: await taskMetrics(await databaseOf(env), Date.now() - hours * HOUR),
  })),
];
