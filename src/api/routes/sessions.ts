import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, time, tokens } from "../shapes.ts";

export const listSessions = defineRoute({
  method: "get",
  path: "/sessions",
  summary: "The sessions, those that were active last first",
  input: z.strictObject({
    ...paging,
    search: z.string().max(200).optional().describe("A part of the id or the name."),
    kind: z.enum(["private", "group"]).optional(),
    only: z.literal("undelivered").optional().describe("Keeps those with replies that were not delivered."),
  }),
  output: page(
    z.object({
      id: z.string(),
      kind: z.enum(["private", "group"]),
      name: z.string(),
      activeAt: time.describe("Up to an hour behind."),
      undelivered: z.int(),
    }),
  ),
});

export const readSession = defineRoute({
  method: "get",
  path: "/sessions/:session",
  summary: "What a session is doing",
  output: z.object({
    id: z.string(),
    kind: z.enum(["private", "group"]),
    name: z.string(),
    conversation: z.int(),
    model: z.string().optional(),
    run: z.object({ startedAt: time, steps: z.int() }).optional(),
    waiting: z.int().describe("Events that wait behind the run."),
    operations: z.int(),
    undelivered: z.int(),
  }),
});

export const stopSession = defineRoute({
  method: "post",
  path: "/sessions/:session/stop",
  summary: "Stop the run, the sub-agents and the pending calls, as an owner's /stop does",
  output: z.object({ stopped: z.boolean().describe("False if it was idle.") }),
});

export const listTranscript = defineRoute({
  method: "get",
  path: "/sessions/:session/transcript",
  summary: "The history, newest first",
  input: z.strictObject(paging),
  output: page(
    z.object({
      seq: z.int(),
      conversation: z.int(),
      run: z.string(),
      at: time,
      type: z.enum(["user", "assistant", "result"]),
      text: z.string(),
      images: z.int().optional().describe("How many came with a user's entry."),
      model: z.string().optional(),
      reasoning: z.string().optional(),
      toolCalls: z.array(z.object({ name: z.string(), arguments: z.string() })).optional(),
      call: z.int().optional().describe("Of a result: its place in the `toolCalls` before it."),
      isError: z.boolean().optional(),
    }),
  ),
});

const step = z.object({
  startedAt: time,
  ms: z.number().describe("The model's time, with its retries."),
  model: z.string(),
  tokens: z.object(tokens).optional(),
  tools: z.array(
    z.object({
      name: z.string(),
      ms: z
        .number()
        .optional()
        .describe("From the model's answer to the result. Absent while there is none."),
      error: z.string().optional(),
    }),
  ),
});

export const listRuns = defineRoute({
  method: "get",
  path: "/sessions/:session/runs",
  summary: "The timeline of each run, newest first",
  input: z.strictObject(paging),
  output: page(
    z.object({
      id: z.string(),
      trigger: z.string().describe("The start of what caused it."),
      startedAt: time,
      endedAt: time.optional(),
      waitMs: z.number().optional().describe("How long its trigger waited in the queue."),
      outcome: z.enum(["running", "done", "stopped", "failed"]),
      error: z.string().optional(),
      steps: z.array(step),
    }),
  ),
});

export const listUndelivered = defineRoute({
  method: "get",
  path: "/sessions/:session/undelivered",
  summary: "The parts of replies that were given up, oldest first. A session keeps the last 50",
  input: z.strictObject(paging),
  output: page(z.object({ id: z.int(), at: time, attempts: z.int(), failure: z.string(), text: z.string() })),
});

export const retryUndelivered = defineRoute({
  method: "post",
  path: "/sessions/:session/undelivered/:id/retry",
  summary: "Send an undelivered part again",
  output: done,
});

export const discardUndelivered = defineRoute({
  method: "delete",
  path: "/sessions/:session/undelivered/:id",
  summary: "Discard an undelivered part",
  output: done,
});
