import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "../../node/exit-codes.ts";
import { explain } from "../../sdk/errors.ts";
import { connect } from "../api.ts";

const RETRY_MS = 2000;
const TRY_MS = 15_000;

/**
 * Waits until the bot answers to its token. A new address takes a while to get its DNS record and its certificate,
 * and for some seconds the version before may answer, with the token before.
 */
export async function arrival(url: string, token: string, seconds: number): Promise<void> {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(RETRY_MS)) {
    try {
      await connect(url, token, AbortSignal.timeout(TRY_MS)).status();
      return;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (Date.now() + RETRY_MS < deadline) continue;
      const fixes: Record<string, string> = {
        unreachable:
          "A new address can take some minutes: run `nahida setup --deployed` then. " +
          "Mainland China blocks workers.dev, so there deploy with --domain.",
        unauthorized: "Set NAHIDA_ADMIN_TOKEN to this bot's, or deploy with --new-token.",
      };
      const fix = fixes[error.code];
      throw new ApiError(
        error.code,
        `The bot is deployed, but not set up. ${fix ? error.message : explain(error)}`,
        fix ?? "`nahida wrangler rollback` brings back the version before.",
      );
    }
  }
}
