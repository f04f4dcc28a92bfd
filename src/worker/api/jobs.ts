import { InputError, type Job } from "nahida-sdk";
import * as z from "zod";
import type { JobOrder } from "../../durable/session/work/job-orders.ts";
import { HttpError } from "../errors.ts";
import { type Call, route } from "./route.ts";

const job = z.object({
  id: z.int(),
  kind: z.enum(["reminder", "prompt", "heartbeat"]),
  text: z.string(),
  when: z.string(),
  timeZone: z.string(),
  by: z.string(),
  isPaused: z.boolean(),
  next: z.object({ at: z.number(), local: z.string() }).optional(),
});

const when = z.string().describe("`in 20m`, `09:00`, `2030-03-01 09:00`, `every 2h` or a cron expression.");
const timeZone = z.string().optional().describe("An IANA name. A new job's defaults to its chat's.");

async function ask({ env, params }: Call, order: JobOrder): Promise<Job[]> {
  const answer = await env.SESSIONS.getByName(params.session ?? "").manageJobs(order);
  if (!answer)
    throw new HttpError(
      404,
      "not_found",
      "There is no such session.",
      "Write to the bot in that chat first.",
    );
  if ("refusal" in answer) throw new InputError(answer.refusal);
  return answer.jobs;
}

function idOf({ params }: Call): number {
  if (!/^\d{1,9}$/.test(params.id ?? "")) throw new InputError("A job's id is a whole number.");
  return Number(params.id);
}

export const JOB_ROUTES = [
  route({
    method: "get",
    path: "/sessions/:session/jobs",
    summary: "List a session's jobs",
    output: z.object({ jobs: z.array(job) }),
    handle: async (_, call) => ({ jobs: await ask(call, { do: "list" }) }),
  }),
  route({
    method: "post",
    path: "/sessions/:session/jobs",
    summary: "Schedule a reminder, or a prompt for the model",
    input: z.strictObject({
      when,
      text: z.string(),
      kind: z.enum(["reminder", "prompt"]).default("reminder"),
      timeZone,
      model: z.string().optional(),
      tools: z.array(z.string()).max(100).optional().describe("The only tools that its runs get."),
      by: z.string().optional().describe("In a group, the identity that it runs as. Defaults to an owner."),
    }),
    output: z.object({ job: job.optional() }),
    handle: async ({ by, ...request }, call) => ({
      job: (await ask(call, { do: "create", request, by }))[0],
    }),
  }),
  route({
    method: "patch",
    path: "/sessions/:session/jobs/:id",
    summary: "Change, pause or resume a job",
    input: z.strictObject({
      when: when.optional(),
      text: z.string().optional(),
      timeZone,
      isPaused: z.boolean().optional(),
    }),
    output: z.object({ job: job.optional() }),
    handle: async (change, call) => ({ job: (await ask(call, { do: "change", id: idOf(call), change }))[0] }),
  }),
  route({
    method: "delete",
    path: "/sessions/:session/jobs/:id",
    summary: "Cancel a job, and list those that are left",
    output: z.object({ jobs: z.array(job) }),
    handle: async (_, call) => ({ jobs: await ask(call, { do: "cancel", id: idOf(call) }) }),
  }),
];
