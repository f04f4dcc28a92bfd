import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { ApiError } from "../../node/exit-codes.ts";

/** Each holds a slice in the bot's memory, which all its objects may share. */
const AT_ONCE = 6;
const RETRY_AFTER_MS = [500, 2000, 8000];

/** What a backup holds, or what has been copied so far. */
export interface Totals {
  sessions: number;
  nodes: number;
  rows: number;
  objects: number;
}

export type OnProgress = (step: string) => void;

export function describeTotals({ sessions, nodes, rows, objects }: Totals): string {
  return Object.entries({ session: sessions, node: nodes, row: rows, "R2 object": objects })
    .filter(([name, count]) => count > 0 || name === "session")
    .map(([name, count]) => `${count.toLocaleString("en")} ${name}${count === 1 ? "" : "s"}`)
    .join(", ");
}

/** Among thousands of calls, some meet a broken connection or an object that is being reset. */
export async function retrying<Result>(call: () => Promise<Result>): Promise<Result> {
  for (const ms of RETRY_AFTER_MS) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof ApiError) || !["unreachable", "internal"].includes(error.code)) throw error;
      await sleep(ms);
    }
  }
  return call();
}

/** Runs a few pieces of work at once. `add` waits while there is no room, and all stops at the first failure. */
export async function sideBySide(
  produce: (add: (work: () => Promise<unknown>) => Promise<void>) => Promise<void>,
): Promise<void> {
  const queue = new PQueue({ concurrency: AT_ONCE });
  const failed = new AbortController();
  try {
    await produce(async (work) => {
      await queue.onSizeLessThan(1);
      failed.signal.throwIfAborted();
      void queue.add(() => work().catch((error: unknown) => failed.abort(error)));
    });
  } finally {
    await queue.onIdle();
  }
  failed.signal.throwIfAborted();
}
