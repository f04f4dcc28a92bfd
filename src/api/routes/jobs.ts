import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, time } from "../shapes.ts";

const job = z.object({
  id: z.int(),
  kind: z.enum(["reminder", "prompt", "heartbeat"]),
  text: z.string(),
  when: z.string(),
  timeZone: z.string(),
  by: z.string(),
  isPaused: z.boolean(),
  next: z.object({ at: time, local: z.string() }).optional(),
});

const when = z.string().describe("`in 20m`, `09:00`, `2030-03-01 09:00`, `every 2h` or a cron expression.");
const timeZone = z.string().optional().describe("An IANA name. A new job's defaults to its chat's.");

export const listAllJobs = defineRoute({
  method: "get",
  path: "/jobs",
  summary: "The jobs of all sessions, by session. A page may be short and still have a next",
  input: z.strictObject(paging),
  output: page(job.extend({ session: z.string(), sessionName: z.string() })),
});

export const listJobs = defineRoute({
  method: "get",
  path: "/sessions/:session/jobs",
  summary: "A session's jobs",
  input: z.strictObject(paging),
  output: page(job),
});

export const createJob = defineRoute({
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
});

export const changeJob = defineRoute({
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
});

export const cancelJob = defineRoute({
  method: "delete",
  path: "/sessions/:session/jobs/:id",
  summary: "Cancel a job, and list those that are left",
  output: z.object({ jobs: z.array(job) }),
});
