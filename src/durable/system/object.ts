import { retryable } from "cloudflare:durable-objects";
import { DurableObject } from "cloudflare:workers";
import { openDatabase } from "../../store/database.ts";
import { migrateD1 } from "../../store/migrations.ts";
import { deleteExpiredRequests } from "../../store/requests.ts";
import type { Env } from "../env.ts";

/** The one object for work that must not run twice at once, or that needs more CPU than a Worker has. */
export class SystemDurableObject extends DurableObject<Env> {
  static {
    retryable(SystemDurableObject.prototype.migrate, SystemDurableObject.prototype.maintain);
  }

  #migrating: Promise<void> | undefined;

  /** Brings D1 up to this code's schema. `wrangler deploy` applies no migrations. */
  migrate(): Promise<void> {
    this.#migrating ??= migrateD1(this.env.DB).finally(() => {
      this.#migrating = undefined;
    });
    return this.#migrating;
  }

  /** What the cron trigger does. */
  async maintain(): Promise<void> {
    await this.migrate();
    await deleteExpiredRequests(openDatabase(this.env.DB));
  }
}
