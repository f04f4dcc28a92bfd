import type { Output } from "../../api/route.ts";
import type { readQuotas } from "../../api/routes/metrics.ts";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";
import { type Counts, sumOf } from "../../store/counts.ts";

const TICK = 15 * MINUTE;
/** An object is billed as 128 MB. */
const GB = 0.128;

/**
 * Cloudflare tells a Worker nothing of its usage. So each quota has what a run, a further model call or tool call,
 * a group message that is not for the bot, and a cron tick are taken to cost. See docs/api.md.
 */
const RATES = [
  { id: "workerRequests", unit: "requests", limit: 100_000, run: 1, call: 0, aside: 1, tick: 1 },
  { id: "objectRequests", unit: "requests", limit: 100_000, run: 3, call: 1, aside: 1, tick: 1 },
  { id: "objectRowsWritten", unit: "rows", limit: 100_000, run: 15, call: 4, aside: 1, tick: 0 },
  { id: "objectRowsRead", unit: "rows", limit: 5_000_000, run: 125, call: 5, aside: 75, tick: 0 },
  { id: "d1RowsWritten", unit: "rows", limit: 100_000, run: 2, call: 1, aside: 0, tick: 0 },
  { id: "d1RowsRead", unit: "rows", limit: 5_000_000, run: 50, call: 15, aside: 10, tick: 50 },
] as const;

export function estimateQuotas(today: Counts, d1Bytes: number, now: number): Output<typeof readQuotas> {
  const runs = sumOf(today, "run");
  const calls = Math.max(0, (today.calls ?? 0) - runs) + sumOf(today, "tool");
  const [asides, ticks] = [today.asides ?? 0, Math.floor((now % DAY) / TICK)];
  return {
    resetsAt: now - (now % DAY) + DAY,
    quotas: [
      ...RATES.map(({ run, call, aside, tick, ...quota }) => ({
        ...quota,
        used: runs * run + calls * call + asides * aside + ticks * tick,
      })),
      {
        id: "objectDuration",
        unit: "GB-s",
        limit: 13_000,
        used: Math.ceil(((today.busyMs ?? 0) / SECOND) * GB),
      },
      { id: "d1Storage", unit: "bytes", limit: 500_000_000, used: d1Bytes },
    ],
  };
}
