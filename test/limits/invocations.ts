// Runs in workerd. Knows which invocation the running code belongs to, and holds each to its counts.
import { AsyncLocalStorage } from "node:async_hooks";

const FREE_PLAN = { fetches: 50, "D1 queries": 50, "calls to Cloudflare's services": 1000 };

const running = new AsyncLocalStorage();
let lastNumber = 0;

/** The harness fails the test on this line, even if the bot catches the error. */
export function violation(what, invocation = running.getStore(), origin = undefined) {
  const error = new Error(`${invocation?.name ?? "Code outside any invocation"}: ${what}`);
  console.error(
    JSON.stringify({ event: "limit.exceeded", what: error.message, stack: (origin ?? error).stack }),
  );
  return error;
}

export const current = () => running.getStore();

/** `object` is absent for the Worker's own handlers. */
export function begin(name, object) {
  return { name, object, number: ++lastNumber, used: {}, isOver: false };
}

export const within = (invocation, work) => running.run(invocation, work);

/** Work that has outlived its invocation is carried by the object's alarm, once that has gone off. */
function payer() {
  const own = running.getStore();
  const alarm = own?.object?.alarm;
  return own?.isOver && alarm && (!alarm.isOver || alarm.number > own.number) ? alarm : own;
}

let hasInstalledPlugins = false;

/** Their calls back into the bot come with no trace of the invocation. They need the Paid plan anyway. */
export function noteInstalledPlugins() {
  hasInstalledPlugins = true;
}

export function spend(kind) {
  const invocation = payer();
  if (!invocation && hasInstalledPlugins) return;
  if (!invocation) throw violation(`${kind} cannot be counted`);
  invocation.used[kind] = (invocation.used[kind] ?? 0) + 1;
  if (invocation.used[kind] > FREE_PLAN[kind])
    throw violation(`more than ${FREE_PLAN[kind]} ${kind}`, invocation);
}
