import { and, desc, eq, gte, inArray, lt, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import type { Usage, UsageGrouping, UsageLine } from "nahida-sdk";
import { DAY, utcDay } from "../core/time.ts";
import { type Counts, MERGED_COUNTS } from "./counts.ts";
import { type Database, prepared } from "./database.ts";
import { MERGED_LINES } from "./happenings.ts";
import { rowsFor } from "./lists.ts";
import { totals, usage } from "./tables/usage.ts";

const MAX_LINES = 100;

/** One model call, as a session reports it. */
export interface Charge extends Usage {
  /** Rises with each call of the session. */
  call: number;
  at: number;
  day: string;
  session: string;
  person: string;
  byOwner: boolean;
  model: string;
  job: string;
  counted: number;
  cost: number;
}

function plusNew(column: SQLiteColumn): SQL {
  return sql`${column} + excluded.${sql.identifier(column.name)}`;
}

const SUMS = ["calls", "input", "output", "cached", "cacheWrite", "reasoning", "counted", "cost"] as const;
const ADD_CHARGE = {
  target: [usage.day, usage.person, usage.session, usage.model, usage.job],
  set: {
    ...Object.fromEntries(SUMS.map((name) => [name, plusNew(usage[name])])),
    lastCall: sql`excluded.last_call`,
  },
  setWhere: lt(usage.lastCall, sql`excluded.last_call`),
};
const ADD_TOTAL = {
  target: totals.day,
  set: {
    bot: plusNew(totals.bot),
    others: plusNew(totals.others),
    counts: MERGED_COUNTS,
    lines: MERGED_LINES,
  },
};

/** What a charge, or counts that have none to go with, add to the row of their day. */
export type Addition = Partial<Charge> & { day: string; byOthers?: number; counts: Counts; lines: string };

/** Takes additions, and leaves out those whose charge is in already. So it goes before `addCharges`. */
export const addToTotals = prepared((database) =>
  database
    .insert(totals)
    .select(sql`
      WITH fresh AS MATERIALIZED (
        SELECT value AS item, value ->> 'day' AS item_day FROM json_each(${sql.placeholder("rows")})
        WHERE NOT EXISTS (
          SELECT 1 FROM ${usage}
          WHERE day = value ->> 'day' AND person = value ->> 'person' AND session = value ->> 'session'
            AND model = value ->> 'model' AND job = value ->> 'job' AND last_call >= value ->> 'call'
        )
      ), counters AS (
        SELECT item_day AS counter_day, key AS name, sum(value) AS amount
        FROM fresh, json_each(item, '$.counts') GROUP BY item_day, key
      )
      SELECT item_day, total(item ->> 'counted'), total(item ->> 'byOthers'),
        (SELECT json_group_object(name, amount) FROM counters WHERE counter_day = item_day),
        group_concat(item ->> 'lines', '')
      FROM fresh WHERE true GROUP BY item_day`)
    .onConflictDoUpdate(ADD_TOTAL)
    .toSQL(),
);

/** Takes rows of one call each, oldest first. One that is in already changes nothing. */
export const addCharges = prepared((database) =>
  database.insert(usage).select(rowsFor(usage)).onConflictDoUpdate(ADD_CHARGE).toSQL(),
);

export interface UsageQuery {
  by: UsageGrouping;
  /** Today and the days before it. */
  days: number;
  person?: string;
  session?: string;
}

export async function reportUsage(database: Database, query: UsageQuery): Promise<UsageLine[]> {
  const { by, days, person, session } = query;
  const total = (column: SQLiteColumn): SQL<number> => sql<number>`total(${column})`;
  // Each task has rows of its own, under `<job>/<task>`.
  const key = by === "job" ? sql<string>`substr(job, 1, instr(job || '/', '/') - 1)` : usage[by];
  return database
    .select({
      key,
      calls: total(usage.calls),
      input: total(usage.input),
      output: total(usage.output),
      cached: total(usage.cached),
      cacheWrite: total(usage.cacheWrite),
      reasoning: total(usage.reasoning),
      cost: total(usage.cost),
    })
    .from(usage)
    .where(
      and(
        gte(usage.day, utcDay(Date.now() - (days - 1) * DAY)),
        person === undefined ? undefined : eq(usage.person, person),
        session === undefined ? undefined : eq(usage.session, session),
      ),
    )
    .groupBy(key)
    .orderBy(desc(total(usage.counted)))
    .limit(MAX_LINES);
}

/** Moves people's usage from before a day to lines that name nobody, so that the bot's totals stay right. */
export async function anonymiseUsage(database: Database, people: string[], before: string): Promise<void> {
  const isTheirs = and(inArray(usage.person, people), lt(usage.day, before));
  const sums = sql.join(
    SUMS.map((name) => sql`total(${usage[name]})`),
    sql`, `,
  );
  await database.batch([
    database
      .insert(usage)
      .select(
        sql`SELECT day, '', '', model, '', ${sums}, 0 FROM ${usage} WHERE ${isTheirs} GROUP BY day, model`,
      )
      .onConflictDoUpdate({ target: ADD_CHARGE.target, set: ADD_CHARGE.set }),
    database.delete(usage).where(isTheirs),
  ]);
}
