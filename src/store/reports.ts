import { fillPlaceholders, type Query } from "drizzle-orm";
import type { TaskRecord } from "nahida-sdk";
import type { Database } from "./database.ts";
import { type Listing, putListing } from "./directory.ts";
import { putEndedTask } from "./tasks.ts";
import { addCharge, type Charge } from "./usage.ts";

/** What a session has for the shared tables. */
export interface Report {
  /** Oldest first. */
  charges: Charge[];
  tasks: TaskRecord[];
  listing?: Listing;
}

/** Writes reports in one transaction. One that is in already changes nothing. */
export async function addReports(database: Database, reports: Report[]): Promise<void> {
  // Drizzle's own batch takes no prepared statements.
  const bound = (query: Query, values: object): D1PreparedStatement =>
    database.$client.prepare(query.sql).bind(...fillPlaceholders(query.params, { ...values }));
  const statements = reports.flatMap(({ charges, tasks, listing }) => [
    ...charges.flatMap((charge) =>
      addCharge(database).map((query) =>
        bound(query, { ...charge, byOthers: charge.byOwner ? 0 : charge.counted }),
      ),
    ),
    ...tasks.map((task) => bound(putEndedTask(database), task)),
    ...(listing ? [bound(putListing(database), listing)] : []),
  ]);
  await database.$client.batch(statements);
}
