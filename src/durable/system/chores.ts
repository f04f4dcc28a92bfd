import { DAY, HOUR, MINUTE, utcDay } from "../../core/time.ts";
import { deleteOldAudit } from "../../store/audit.ts";
import { type Database, driverError, openDatabase } from "../../store/database.ts";
import { takeOverdue, unlist } from "../../store/directory.ts";
import { sweepFiles } from "../../store/file-erasure.ts";
import { forgetHappenings } from "../../store/happenings.ts";
import { deleteExpiredRequests } from "../../store/requests.ts";
import { deleteTasks, oldTasks } from "../../store/tasks.ts";
import { logOf, recentBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { needsSupervisor, wakeSupervisor } from "../plugins/wake.ts";
import { continueErasure } from "./erasure.ts";

const SLICE = 200;
/** A session is left this long to do its work by its own alarm. */
const GRACE = 5 * MINUTE;

/** Does a bounded slice of its work, found through an index. True if there is more. */
type Chore = (env: Env, database: Database) => Promise<boolean> | Promise<void>;

/** Wakes the sessions whose work is overdue, as after an alarm that the platform has given up on. */
async function sweep(env: Env, database: Database): Promise<boolean> {
  const now = Date.now();
  const overdue = await takeOverdue(database, now - GRACE, now + HOUR, SLICE);
  const answers = await Promise.allSettled(overdue.map((id) => env.SESSIONS.getByName(id).sweep()));
  const gone = overdue.filter((_, at) => answers[at]?.status === "fulfilled" && !answers[at].value);
  if (gone.length > 0) await unlist(database, gone);
  return overdue.length === SLICE;
}

async function dropOldTasks(env: Env, database: Database): Promise<boolean> {
  const { taskDays } = (await recentBot(env)).settings.retention;
  const old = await oldTasks(database, Date.now() - taskDays * DAY, SLICE);
  const answers = await Promise.allSettled(
    old.map(({ id, kind }) => kind === "reminder" || env.SESSIONS.getByName(id).discard()),
  );
  const dropped = old.filter((_, at) => answers[at]?.status === "fulfilled").map(({ id }) => id);
  if (dropped.length > 0) await deleteTasks(database, dropped);
  return old.length === SLICE && dropped.length > 0;
}

/** In case the supervisor's alarm has been dropped. */
async function supervise(env: Env): Promise<void> {
  const bot = await recentBot(env);
  if (needsSupervisor(bot)) wakeSupervisor(env, bot);
}

const CHORES: Record<string, Chore> = {
  sweep,
  plugins: supervise,
  erasure: continueErasure,
  tasks: dropOldTasks,
  files: (env, database) => sweepFiles(database, env.BLOBS),
  audit: (_, database) => deleteOldAudit(database),
  happenings: (_, database) => forgetHappenings(database, utcDay(Date.now() - DAY)),
  requests: (_, database) => deleteExpiredRequests(database),
};

/** True if any has more to do. One that fails is tried again at the next tick, and holds up no other. */
export async function doChores(env: Env): Promise<boolean> {
  let hasMore = false;
  for (const [chore, work] of Object.entries(CHORES)) {
    try {
      hasMore = (await work(env, openDatabase(env.DB))) || hasMore;
    } catch (error) {
      logOf(env).error("chore.failed", { chore, error: driverError(error) });
    }
  }
  return hasMore;
}
