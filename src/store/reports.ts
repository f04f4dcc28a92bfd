import { fillPlaceholders, type Query } from "drizzle-orm";
import type { TaskRecord } from "nahida-sdk";
import { addCounts, addTo, type Counts, inHourOf } from "./counts.ts";
import type { Database } from "./database.ts";
import { type Listing, putListing } from "./directory.ts";
import { type Happening, linesOf } from "./happenings.ts";
import { putEndedTask } from "./tasks.ts";
import { addCharge, type Charge } from "./usage.ts";

/** What a session has for the shared tables. */
export interface Report {
  /** Oldest first. */
  charges: Charge[];
  tasks: TaskRecord[];
  listing?: Listing;
  /** By day. */
  tallies?: Record<string, Tally>;
}

export interface Tally {
  counts: Counts;
  happenings: Happening[];
}

function countsOf(charge: Charge): Counts {
  const { at, input, output, cached, cost } = charge;
  return { ...inHourOf(at, { input, output, cached, cost }), calls: 1, ...(cached > 0 && { cacheHits: 1 }) };
}

/** Writes reports in one transaction. One that is in already changes nothing, but for tallies that have no charge. */
export async function addReports(database: Database, reports: Report[]): Promise<void> {
  // Drizzle's own batch takes no prepared statements.
  const bound = (query: Query, values: object): D1PreparedStatement =>
    database.$client.prepare(query.sql).bind(...fillPlaceholders(query.params, { ...values }));
  const statements = reports.flatMap(({ charges, tasks, listing, tallies = {} }) => [
    ...charges.flatMap((charge) => {
      // A day's tally goes with its last charge, in a row that is written anyway, and only once.
      const isLast = charge === charges.findLast(({ day }) => day === charge.day);
      const tally = isLast ? tallies[charge.day] : undefined;
      const values = {
        ...charge,
        byOthers: charge.byOwner ? 0 : charge.counted,
        counts: JSON.stringify(addTo(countsOf(charge), tally?.counts ?? {})),
        lines: linesOf(tally?.happenings ?? []),
      };
      return addCharge(database).map((query) => bound(query, values));
    }),
    ...Object.entries(tallies)
      .filter(([day]) => !charges.some((charge) => charge.day === day))
      .map(([day, { counts, happenings }]) =>
        bound(addCounts(database), { day, counts: JSON.stringify(counts), lines: linesOf(happenings) }),
      ),
    ...tasks.map((task) => bound(putEndedTask(database), task)),
    ...(listing ? [bound(putListing(database), listing)] : []),
  ]);
  await database.$client.batch(statements);
}
