import { sleep } from "../../core/time.ts";
import type { Database } from "../../store/database.ts";
import { addCharges, type Charge } from "../../store/usage.ts";

const GATHER_MS = 100;
const MAX_CHARGES = 100;

/** D1 has one writer, which every turn's read waits behind. Sessions that report together share a transaction. */
export class ChargeBatches {
  readonly #database: Database;
  #open: { charges: Charge[]; written: Promise<void> } | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  add(charges: Charge[]): Promise<void> {
    if (!this.#open || this.#open.charges.length >= MAX_CHARGES) {
      const gathered: Charge[] = [];
      this.#open = { charges: gathered, written: this.#write(gathered) };
    }
    this.#open.charges.push(...charges);
    return this.#open.written;
  }

  async #write(charges: Charge[]): Promise<void> {
    await sleep(GATHER_MS);
    if (this.#open?.charges === charges) this.#open = undefined;
    await addCharges(this.#database, charges);
  }
}
