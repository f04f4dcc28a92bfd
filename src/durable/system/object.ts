import { retryable } from "cloudflare:durable-objects";
import { DurableObject } from "cloudflare:workers";
import type { ToolListState } from "nahida-sdk";
import { openDatabase } from "../../store/database.ts";
import { migrateD1 } from "../../store/migrations.ts";
import { deleteExpiredRequests } from "../../store/requests.ts";
import type { Charge } from "../../store/usage.ts";
import type { Env } from "../env.ts";
import { ChargeBatches } from "./charge-batches.ts";
import { ToolListKeeper, type ToolListRequest } from "./tool-lists.ts";

/** The one object for work that must not run twice at once, or that needs more CPU than a Worker has. */
export class SystemDurableObject extends DurableObject<Env> {
  static {
    const { migrate, maintain, charge } = SystemDurableObject.prototype;
    retryable(migrate, maintain, charge);
  }

  readonly #charges = new ChargeBatches(openDatabase(this.env.DB));
  readonly #toolLists = new ToolListKeeper(this.env);
  #migrating: Promise<void> | undefined;

  /** Brings D1 up to this code's schema. `wrangler deploy` applies no migrations. */
  migrate(): Promise<void> {
    this.#migrating ??= migrateD1(this.env.DB).finally(() => {
      this.#migrating = undefined;
    });
    return this.#migrating;
  }

  /** Resolves once they are in the ledger. Until then the session keeps them. */
  charge(charges: Charge[]): Promise<void> {
    return this.#charges.add(charges);
  }

  /** Fetches the lists of discovered tools that the request asks for, and says how each server stands. */
  toolLists(request: ToolListRequest): Promise<ToolListState[]> {
    return this.#toolLists.serve(request);
  }

  /** What the cron trigger does. */
  async maintain(): Promise<void> {
    await this.migrate();
    await deleteExpiredRequests(openDatabase(this.env.DB));
    await this.#toolLists.maintain();
  }
}
