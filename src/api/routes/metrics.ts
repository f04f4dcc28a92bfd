import * as z from "zod";
import { defineRoute } from "../route.ts";
import { time, whole } from "../shapes.ts";

export const readSeries = defineRoute({
  method: "get",
  path: "/metrics/series",
  summary: "Messages, latency, tokens and cost for each hour or UTC day, oldest first and with no gaps",
  input: z.strictObject({
    by: z.enum(["hour", "day"]).default("day"),
    count: whole(1, 366).default(30).describe("This hour or day, and those before it."),
  }),
  output: z.object({
    points: z.array(
      z.object({
        at: time,
        messages: z.number().describe("The runs that messages caused."),
        failures: z.number().describe("Those of them that failed."),
        latencyMs: z.number().nullable().describe("The mean time from a message's arrival to its answer."),
        input: z.number(),
        output: z.number(),
        cached: z.number(),
        cost: z.number(),
      }),
    ),
  }),
});

export const readQuotas = defineRoute({
  method: "get",
  path: "/metrics/quotas",
  summary: "An estimate of how much of each quota of Cloudflare's Free plan the bot has used today",
  output: z.object({
    resetsAt: time,
    quotas: z.array(
      z.object({
        id: z.enum([
          "workerRequests",
          "objectRequests",
          "objectDuration",
          "objectRowsWritten",
          "objectRowsRead",
          "d1RowsWritten",
          "d1RowsRead",
          "d1Storage",
        ]),
        unit: z.enum(["requests", "GB-s", "rows", "bytes"]),
        used: z.number(),
        limit: z.number(),
      }),
    ),
  }),
});

export const readMetrics = defineRoute({
  method: "get",
  path: "/metrics",
  summary: "Counters and histograms for Prometheus",
  output: "text/plain",
});
