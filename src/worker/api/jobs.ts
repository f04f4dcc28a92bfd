import { InputError, type Job } from "nahida-sdk";
import * as routes from "../../api/routes/jobs.ts";
import type { JobOrder } from "../../durable/session/work/job-orders.ts";
import { type Call, handle, notFound, wholeNumber } from "./handler.ts";
import { slice } from "./pages.ts";

async function ask({ env, params }: Call<{ session: string }>, order: JobOrder): Promise<Job[]> {
  const answer = await env.SESSIONS.getByName(params.session).manageJobs(order);
  if (!answer) notFound("session", "Write to the bot in that chat first.");
  if ("refusal" in answer) throw new InputError(answer.refusal);
  return answer.jobs;
}

function idOf({ params }: Call<{ id: string }>): number {
  return wholeNumber(params.id, "A job's id");
}

export const JOBS = [
  handle(routes.listJobs, async (paging, call) => slice(await ask(call, { do: "list" }), paging)),
  handle(routes.createJob, async ({ by, ...request }, call) => ({
    job: (await ask(call, { do: "create", request, by }))[0],
  })),
  handle(routes.changeJob, async (change, call) => ({
    job: (await ask(call, { do: "change", id: idOf(call), change }))[0],
  })),
  handle(routes.cancelJob, async (_, call) => ({ jobs: await ask(call, { do: "cancel", id: idOf(call) }) })),
];
