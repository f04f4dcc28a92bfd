import * as z from "zod";
import { defineRoute } from "../route.ts";
import { paging, time } from "../shapes.ts";

export const readLogs = defineRoute({
  method: "get",
  path: "/logs",
  summary: "Recent runs, errors and audit events, oldest first. To follow them, ask again with `after`",
  input: z.strictObject({
    after: z.string().max(200).optional().describe("The `cursor` of the answer before."),
    limit: paging.limit.describe("How many to start with. With `after`, all that are new are given."),
  }),
  output: z.object({
    entries: z.array(
      z.object({
        at: time,
        level: z.enum(["info", "error"]),
        event: z
          .string()
          .describe("`run.done`, `run.stopped`, `run.failed`, `send.abandoned` or an audit event."),
        session: z.string().optional(),
        detail: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
      }),
    ),
    cursor: z.string(),
  }),
});
