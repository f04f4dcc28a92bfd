import { USAGE_GROUPINGS } from "nahida-sdk";
import * as z from "zod";
import { recentBot } from "../../durable/current-bot.ts";
import { openDatabase } from "../../store/database.ts";
import { reportUsage } from "../../store/usage.ts";
import { route } from "./route.ts";

const count = z.number();

export const readUsage = route({
  method: "get",
  path: "/usage",
  summary: "Add up the usage ledger. It gives the 100 largest lines",
  input: z.strictObject({
    by: z.enum(USAGE_GROUPINGS).default("day"),
    days: z.coerce
      .number()
      .int()
      .min(1)
      .max(366)
      .default(30)
      .describe("Today and the days before it, in UTC."),
    person: z.string().optional(),
    session: z.string().optional(),
  }),
  output: z.object({
    lines: z.array(
      z.object({
        key: z.string(),
        calls: count,
        input: count,
        output: count,
        cached: count,
        cacheWrite: count,
        reasoning: count,
        cost: count,
      }),
    ),
  }),
  async handle(query, { env }) {
    // Migrates a new database.
    await recentBot(env);
    return { lines: await reportUsage(openDatabase(env.DB), query) };
  },
});
