import { type Logger, ModelError, type ModelErrorKind } from "nahida-sdk";
import { backoff, MINUTE, SECOND, sleep } from "../core/time.ts";
import type { Model } from "./routing.ts";

/** A call that timed out is not repeated: it may well have been billed, and would take as long again. */
const WORTH_RETRYING: ModelErrorKind[] = ["rate_limit", "unavailable", "malformed"];
/** A provider asks for no wait at all when it has learnt to leave out a field that the server refuses. */
const MAX_AT_ONCE = 4;
/** Nobody in a chat waits longer than this for a try that may fail again. */
const LONGEST_WAIT = 2 * MINUTE;

export interface FailoverOptions {
  retries: number;
  signal: AbortSignal;
  log: Logger;
}

/**
 * Tries each model in turn, then again those whose failure may pass, each no sooner than its provider asked.
 * If none answers it throws the first model's last error.
 */
export async function withFailover<Result>(
  chain: Model[],
  { retries, signal, log }: FailoverOptions,
  attempt: (model: Model) => Promise<Result>,
): Promise<Result> {
  const waiting = chain.map((model) => ({ model, tries: 0, notBefore: 0 }));
  let failure: unknown;
  let atOnce = 0;
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    const { model, tries, notBefore } = next;
    if (notBefore > Date.now()) await sleep(notBefore - Date.now(), signal);
    try {
      return await attempt(model);
    } catch (error) {
      if (!(error instanceof ModelError) || signal.aborted) throw error;
      log.warn("model.failed", { model: model.spec, kind: error.kind, try: tries + 1, error });
      // Taking a refused request to another provider is not the bot's choice to make.
      if (error.kind === "refused") throw error;
      if (error.kind === "unavailable" && error.retryAfterMs === 0 && atOnce++ < MAX_AT_ONCE) {
        waiting.unshift(next);
        continue;
      }
      if (model === chain[0]) failure = error;
      const wait = Math.max(error.retryAfterMs ?? 0, backoff(tries, SECOND / 2, 8 * SECOND));
      if (!WORTH_RETRYING.includes(error.kind) || tries >= retries || wait > LONGEST_WAIT) continue;
      waiting.push({ model, tries: tries + 1, notBefore: Date.now() + wait });
      waiting.sort((a, b) => a.notBefore - b.notBefore);
    }
  }
  throw failure;
}
