import { and, desc, inArray, lt, ne, type SQL, sql } from "drizzle-orm";
import type { Counts } from "./counts.ts";
import type { Database } from "./database.ts";
import { totals } from "./tables/usage.ts";

/** About 100 runs. They are lines of JSON in the day's row of `totals`, so that they cost no row of their own. */
const KEPT_CHARACTERS = 12_000;
const DAYS_KEPT = 2;
/** The counter of a day's lines, those that were dropped too. It tells a follower how many are new. */
export const LINES = "lines";

/** The end of a run, or an error. */
export interface Happening {
  at: number;
  event: `run.${"done" | "stopped" | "failed"}` | "send.abandoned";
  session: string;
  ms?: number;
  steps?: number;
  error?: string;
}

export function linesOf(happenings: Happening[]): string {
  return happenings.map((happening) => `\n${JSON.stringify(happening)}`).join("");
}

/** For an upsert into `totals`. */
export const MERGED_LINES: SQL = sql.raw(`substr(totals.lines || excluded.lines, -${KEPT_CHARACTERS})`);

export async function recentHappenings(
  database: Database,
): Promise<{ day: string; total: number; happenings: Happening[] }[]> {
  const rows = await database.select().from(totals).orderBy(desc(totals.day)).limit(DAYS_KEPT);
  return rows.map(({ day, counts, lines }) => ({
    day,
    total: (JSON.parse(counts) as Counts)[LINES] ?? 0,
    // What stands before the first line break is the rest of a line that was cut.
    happenings: lines
      .split("\n")
      .slice(1)
      .map((line) => JSON.parse(line)),
  }));
}

/** They name sessions, so they are not kept for good as the day's counts are. */
export async function forgetHappenings(database: Database, before: string): Promise<void> {
  const latest = database
    .select({ day: totals.day })
    .from(totals)
    .where(lt(totals.day, before))
    .orderBy(desc(totals.day))
    .limit(DAYS_KEPT);
  await database
    .update(totals)
    .set({ lines: "" })
    .where(and(inArray(totals.day, latest), ne(totals.lines, "")));
}
