import { InputError, type Job } from "nahida-sdk";
import * as routes from "../../api/routes/jobs.ts";
import type { JobOrder } from "../../durable/session/work/job-orders.ts";
import { sessionsWithJobs } from "../../store/rosters.ts";
import { type Call, databaseOf, handle, notFound, wholeNumber } from "./handler.ts";
import { numberIn, slice } from "./pages.ts";
import { askSession } from "./sessions.ts";

const SESSIONS_AT_ONCE = 10;

function noSession(): never {
  return notFound("session", "Write to the bot in that chat first.");
}

async function ask({ env, params }: Call<{ session: string }>, order: JobOrder): Promise<Job[]> {
  const answer = await env.SESSIONS.getByName(params.session).manageJobs(order);
  if (!answer) noSession();
  if ("refusal" in answer) throw new InputError(answer.refusal);
  return answer.jobs;
}

function idOf({ params }: Call<{ id: string }>): number {
  return wholeNumber(params.id, "A job's id");
}

/** Each session is asked for its own. The cursor is a job's id and its session. */
const listAllJobs = handle(routes.listAllJobs, async ({ cursor, limit }, { env }) => {
  const [id, ...parts] = cursor?.split(":") ?? [];
  const from = { id: numberIn(id) ?? 0, session: parts.join(":") };
  const sessions = await sessionsWithJobs(await databaseOf(env), from.session, SESSIONS_AT_ONCE + 1);
  const lists = sessions.slice(0, SESSIONS_AT_ONCE).map(async ({ id: session, name: sessionName }) => {
    const jobs = (await askSession(env, session, "jobs", undefined))?.reply ?? [];
    return jobs.map((job) => ({ ...job, session, sessionName }));
  });
  const jobs = (await Promise.all(lists))
    .flat()
    .filter((job) => job.session !== from.session || job.id >= from.id);
  const unasked = sessions[SESSIONS_AT_ONCE];
  const next = jobs[limit] ?? (unasked && { id: 0, session: unasked.id });
  return { items: jobs.slice(0, limit), next: next ? `${next.id}:${next.session}` : null };
});

export const JOBS = [
  listAllJobs,
  handle(routes.listJobs, async (paging, { env, params }) =>
    slice(((await askSession(env, params.session, "jobs", undefined)) ?? noSession()).reply, paging),
  ),
  handle(routes.createJob, async ({ by, ...request }, call) => ({
    job: (await ask(call, { do: "create", request, by }))[0],
  })),
  handle(routes.changeJob, async (change, call) => ({
    job: (await ask(call, { do: "change", id: idOf(call), change }))[0],
  })),
  handle(routes.cancelJob, async (_, call) => ({ jobs: await ask(call, { do: "cancel", id: idOf(call) }) })),
];
