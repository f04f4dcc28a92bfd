import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, time } from "../shapes.ts";

export const listAudit = defineRoute({
  method: "get",
  path: "/audit",
  summary: "The audit log, newest first",
  input: z.strictObject({ ...paging, event: z.string().optional(), subject: z.string().optional() }),
  output: page(
    z.object({
      id: z.number(),
      at: time,
      event: z.string(),
      subject: z.string(),
      actor: z.string().nullable(),
      session: z.string().nullable(),
      detail: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
    }),
  ),
});
