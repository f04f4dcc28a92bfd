import { utcDay } from "../../../core/time.ts";
import { addTo, type Counts } from "../../../store/counts.ts";
import type { State } from "../storage/state.ts";

/** The ledger also keeps, by day, the counts that are not yet in D1. */
function ledgerOf({ ledger }: State): State["ledger"] & { counts?: Record<string, Counts> } {
  return ledger;
}

/** Changes the state, which the next commit saves. */
export function count(state: State, counts: Counts): void {
  const ledger = ledgerOf(state);
  const day = utcDay(Date.now());
  ledger.counts = { ...ledger.counts, [day]: addTo({ ...ledger.counts?.[day] }, counts) };
}

/** What it returns never changes. */
export function unreportedCounts(state: State): Record<string, Counts> | undefined {
  return ledgerOf(state).counts;
}

/** Inside a commit. More may have been counted while these were on their way. */
export function markReported(state: State, reported: Record<string, Counts> = {}): void {
  const ledger = ledgerOf(state);
  const left = Object.entries(ledger.counts ?? {})
    .map(([day, counts]) => [day, addTo({ ...counts }, reported[day] ?? {}, -1)] as const)
    .filter(([, counts]) => Object.keys(counts).length > 0);
  ledger.counts = left.length > 0 ? Object.fromEntries(left) : undefined;
}
