import * as z from "zod";
import { USAGE_GROUPINGS } from "../../sdk/services.ts";
import { defineRoute } from "../route.ts";
import { tokens, whole } from "../shapes.ts";

export const readUsage = defineRoute({
  method: "get",
  path: "/usage",
  summary: "Add up the usage ledger. It gives the 100 largest lines",
  input: z.strictObject({
    by: z.enum(USAGE_GROUPINGS).default("day"),
    days: whole(1, 366).default(30).describe("Today and the days before it, in UTC."),
    person: z.string().optional(),
    session: z.string().optional(),
  }),
  output: z.object({
    lines: z.array(z.object({ key: z.string(), calls: z.number(), ...tokens, cost: z.number() })),
  }),
});
