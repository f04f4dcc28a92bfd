import { sleep } from "../../core/time.ts";
import type { Database } from "../../store/database.ts";
import { addReports, type Report } from "../../store/reports.ts";

const GATHER_MS = 100;
const MAX_ITEMS = 100;

/** D1 has one writer, which every turn's read waits behind. Sessions that report together share a transaction. */
export class ReportBatches {
  readonly #database: Database;
  #open: { reports: Report[]; items: number; written: Promise<void> } | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  add(report: Report): Promise<void> {
    if (!this.#open || this.#open.items >= MAX_ITEMS) {
      const reports: Report[] = [];
      this.#open = { reports, items: 0, written: this.#write(reports) };
    }
    this.#open.reports.push(report);
    this.#open.items += Math.max(1, report.charges.length + report.tasks.length);
    return this.#open.written;
  }

  async #write(reports: Report[]): Promise<void> {
    await sleep(GATHER_MS);
    if (this.#open?.reports === reports) this.#open = undefined;
    await addReports(this.#database, reports);
  }
}
