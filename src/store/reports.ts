import { fillPlaceholders, type Query } from "drizzle-orm";
import type { TaskRecord } from "nahida-sdk";
import { addTo, type Counts, inHourOf } from "./counts.ts";
import type { Database } from "./database.ts";
import { type Listing, putListings } from "./directory.ts";
import { type Happening, linesOf } from "./happenings.ts";
import { putEndedTasks } from "./tasks.ts";
import { type Addition, addCharges, addToTotals, type Charge } from "./usage.ts";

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

function additionsOf({ charges, tallies = {} }: Report): Addition[] {
  const withCharges = charges.map((charge) => {
    // A day's tally goes with its last charge, so that it counts only once.
    const isLast = charge === charges.findLast(({ day }) => day === charge.day);
    const tally = isLast ? tallies[charge.day] : undefined;
    return {
      ...charge,
      byOthers: charge.byOwner ? 0 : charge.counted,
      counts: addTo(countsOf(charge), tally?.counts ?? {}),
      lines: linesOf(tally?.happenings ?? []),
    };
  });
  const alone = Object.entries(tallies).filter(([day]) => !charges.some((charge) => charge.day === day));
  return [
    ...withCharges,
    ...alone.map(([day, { counts, happenings }]) => ({ day, counts, lines: linesOf(happenings) })),
  ];
}

/** A session that is reset reports again, and both reports can be in one batch. */
function withoutRepeats(additions: Addition[]): Addition[] {
  const keyOf = ({ session, job, call }: Addition, index: number): string =>
    call === undefined ? `${index}` : `${session} ${job} ${call}`;
  return [...new Map(additions.map((addition, index) => [keyOf(addition, index), addition])).values()];
}

/** Writes reports in one transaction. One that is in already changes nothing, but for tallies that have no charge. */
export async function addReports(database: Database, reports: Report[]): Promise<void> {
  // Drizzle's own batch takes no prepared statements.
  const bound = (query: Query, rows: object[]): D1PreparedStatement[] =>
    rows.length > 0
      ? [
          database.$client
            .prepare(query.sql)
            .bind(...fillPlaceholders(query.params, { rows: JSON.stringify(rows) })),
        ]
      : [];
  const charges = reports.flatMap(({ charges }) =>
    charges.map((charge) => ({ ...charge, calls: 1, lastCall: charge.call })),
  );
  await database.$client.batch([
    ...bound(addToTotals(database), withoutRepeats(reports.flatMap(additionsOf))),
    ...bound(addCharges(database), charges),
    ...bound(
      putEndedTasks(database),
      reports.flatMap(({ tasks }) => tasks),
    ),
    ...bound(
      putListings(database),
      reports.flatMap(({ listing }) => listing ?? []),
    ),
  ]);
}
