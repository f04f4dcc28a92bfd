import { Cron } from "croner";
import { explain, SettingsError } from "../sdk/errors.ts";
import type { Runtime } from "./runtime.ts";

/** Fires cron triggers until `signal` aborts, which local workerd does not do by itself. */
export function tickCrons(crons: string[], runtime: Pick<Runtime, "triggerCron">, signal: AbortSignal): void {
  for (const cron of crons) {
    const fire = (): Promise<void> =>
      runtime.triggerCron(cron).catch((error) => console.error(explain(error)));
    try {
      // Cloudflare reads them in UTC and counts weekdays from 1 for Sunday.
      const job = new Cron(cron, { utcOffset: 0, alternativeWeekdays: true, protect: true }, fire);
      signal.addEventListener("abort", () => job.stop());
    } catch (cause) {
      throw new SettingsError(`wrangler.toml: the cron "${cron}" is not valid. ${explain(cause)}`, { cause });
    }
  }
}
