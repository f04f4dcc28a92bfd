import { utcDay } from "../../../core/time.ts";
import { addTo, type Counts } from "../../../store/counts.ts";
import { type Happening, LINES } from "../../../store/happenings.ts";
import type { Tally } from "../../../store/reports.ts";
import type { State } from "../storage/state.ts";

const MAX_UNREPORTED = 50;

/** Changes the state, which the next commit saves. A tally is replaced and never changed, since a report may hold it. */
export function count(state: State, counts: Counts, happening?: Happening): void {
  const day = utcDay(Date.now());
  const before = state.tallies?.[day] ?? { counts: {}, happenings: [] };
  const added = happening && before.happenings.length < MAX_UNREPORTED ? [happening] : [];
  const tally = {
    counts: addTo({ ...before.counts }, { ...counts, [LINES]: added.length }),
    happenings: [...before.happenings, ...added],
  };
  state.tallies = { ...state.tallies, [day]: tally };
}

/** Inside a commit. More may have been counted while these were on their way. */
export function markReported(state: State, reported: Record<string, Tally> = {}): void {
  const left = Object.entries(state.tallies ?? {}).flatMap(([day, { counts, happenings }]) => {
    const tally = {
      counts: addTo({ ...counts }, reported[day]?.counts ?? {}, -1),
      happenings: happenings.slice(reported[day]?.happenings.length),
    };
    return Object.keys(tally.counts).length > 0 ? [[day, tally] as const] : [];
  });
  state.tallies = left.length > 0 ? Object.fromEntries(left) : undefined;
}
