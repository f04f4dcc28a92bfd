// Cloudflare ends an isolate that spins. A local workerd does not, and runs all isolates on one thread. So the
// CLI puts a call of `$nahidaLoop` in every loop, which throws once timers have had no turn for too long.
// This file imports nothing, since it has to run before any loop does.

const ROUNDS_PER_LOOK = 256;
const TIMER_MS = 100;
const MAX_MISSED_TIMERS = 30;
/** While a module loads there is no clock and no timer. */
const MAX_ROUNDS_AT_LOAD = 200_000_000;

let rounds = 0;
let missedTimers = 0;
let armedAt = 0;

export function noteTurn(): void {
  missedTimers = 0;
}

function $nahidaLoop(): void {
  if (missedTimers > MAX_MISSED_TIMERS)
    throw new Error(`It computed for ${(MAX_MISSED_TIMERS * TIMER_MS) / 1000} s without a pause.`);
  if (++rounds % ROUNDS_PER_LOOK !== 0) return;
  const now = Date.now();
  if (now === 0 && rounds > MAX_ROUNDS_AT_LOAD) missedTimers = Number.POSITIVE_INFINITY;
  if (now - armedAt < TIMER_MS) return;
  armedAt = now;
  missedTimers++;
  setTimeout(noteTurn);
}

Object.assign(globalThis, { $nahidaLoop });
