import { gt, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { totals } from "./tables/usage.ts";

/**
 * Counters by name. They live in the day's row of `totals`, which each model call writes anyway. A name's parts
 * are joined by `:`, and hold no quote.
 */
export type Counts = Record<string, number>;

/** What is counted for each hour. `ms` adds up the latency of `messages`. */
export const HOURLY = ["messages", "failures", "ms", "input", "output", "cached", "cost"] as const;
export type Hourly = (typeof HOURLY)[number];

/** The upper bounds of a histogram's buckets, in seconds. */
export const BUCKETS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320];
export type Histogram = "latency" | "wait";

export function hourKey(hour: number, name: Hourly): string {
  return `${name}:${hour}`;
}

export function inHourOf(at: number, amounts: Partial<Record<Hourly, number>>): Counts {
  const hour = new Date(at).getUTCHours();
  return Object.fromEntries(
    HOURLY.flatMap((name) => (amounts[name] ? [[hourKey(hour, name), amounts[name]]] : [])),
  );
}

export function observed(histogram: Histogram, ms: number): Counts {
  const bound = BUCKETS.find((seconds) => ms <= seconds * 1000) ?? "more";
  return { [`${histogram}:${bound}`]: 1, [`${histogram}:ms`]: ms };
}

/** Changes `sum`, and leaves out what comes to nothing. */
export function addTo(sum: Counts, more: Counts, sign = 1): Counts {
  for (const [name, amount] of Object.entries(more)) {
    sum[name] = (sum[name] ?? 0) + sign * amount;
    if (sum[name] === 0) delete sum[name];
  }
  return sum;
}

/** For an upsert into `totals`. It reads only the counters that change. */
export const MERGED_COUNTS: SQL = sql`json_patch(totals.counts, (
  SELECT json_group_object(key, value + coalesce(totals.counts ->> ('$."' || key || '"'), 0))
  FROM json_each(excluded.counts)
))`;

/** The counts of each day after this one. */
export async function countsAfter(database: Database, day: string): Promise<Map<string, Counts>> {
  const rows = await database
    .select({ day: totals.day, counts: totals.counts })
    .from(totals)
    .where(gt(totals.day, day));
  return new Map(rows.map((row) => [row.day, JSON.parse(row.counts)]));
}

/** The sum of the counters whose names start with this part. */
export function sumOf(counts: Counts, first: string): number {
  return Object.entries(counts).reduce(
    (sum, [name, amount]) => (name.startsWith(`${first}:`) ? sum + amount : sum),
    0,
  );
}
