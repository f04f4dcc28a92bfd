// Runs in workerd. A timer keeps an object awake, and billed, so an object at rest must have none.
import { current, violation } from "./invocations.ts";

/** How long an object has to tidy up after its last invocation. */
const GRACE_MS = 500;
/** An object whose alarm is this near may be at work that the alarm is about to take over. */
const ALARM_NEAR_MS = 5000;

const real = { setTimeout, setInterval, clearTimeout };
const timers = new Map();

function remember(id, ms) {
  const invocation = current();
  if (invocation?.object) timers.set(id, { invocation, ms, origin: new Error() });
  return id;
}

globalThis.setTimeout = (callback, ms, ...args) => {
  const id = real.setTimeout(() => {
    timers.delete(id);
    callback(...args);
  }, ms);
  return remember(id, ms);
};
globalThis.setInterval = (callback, ms, ...args) => remember(real.setInterval(callback, ms, ...args), ms);
globalThis.clearTimeout = globalThis.clearInterval = (id) => {
  timers.delete(id);
  real.clearTimeout(id ?? null);
};

const timeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (ms) => {
  setTimeout(() => {}, ms);
  return timeout(ms);
};

const wait = scheduler.wait.bind(scheduler);
scheduler.wait = (ms, options) => {
  const id = setTimeout(() => {}, ms);
  return wait(ms, options).finally(() => clearTimeout(id));
};

export const runningTimers = () =>
  [...timers.values()].map(({ invocation, ms }) => `${invocation.name}: ${ms} ms`);

const timersOf = (object) => [...timers].filter(([, { invocation }]) => invocation.object === object);

/** Call when an invocation of the object has ended. */
export function checkAtRest(object) {
  if (object.underWay > 0 || timersOf(object).length === 0) return;
  const { latest } = object;
  real.setTimeout(async () => {
    const alarm = await object.storage.getAlarm();
    if (object.latest !== latest || (alarm !== null && alarm < Date.now() + ALARM_NEAR_MS)) return;
    for (const [id, { invocation, ms, origin }] of timersOf(object)) {
      timers.delete(id);
      violation(`a timer of ${ms} ms is left running`, invocation, origin);
    }
  }, GRACE_MS);
}
