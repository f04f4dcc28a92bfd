import { TimeoutError } from "nahida-sdk";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

// Making a formatter costs as much CPU as a hundred uses of it.
const formatters = new Map<string, Intl.DateTimeFormat>();

function formatterFor(timeZone: string): Intl.DateTimeFormat {
  const key = timeZone.toLowerCase();
  const formatter =
    formatters.get(key) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone,
      weekday: "short",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
    });
  formatters.set(key, formatter);
  return formatter;
}

export function isTimeZone(name: string): boolean {
  // The runtime takes some abbreviations, and CST for Chicago's time, which is not what people in China mean.
  if (/^(?!UTC|GMT)[A-Z]{3}$/i.test(name)) return false;
  // An isolate's first formatter takes most of a Worker's 10 ms of CPU. It is needed only for an alias.
  if (name === "UTC" || Intl.supportedValuesOf("timeZone").includes(name)) return true;
  try {
    formatterFor(name);
    return true;
  } catch {
    return false;
  }
}

// A turn asks for the same minute several times, and formatting is the dearest part of framing a message.
let last = { key: "", text: "" };

/** `2027-01-02 19:26 Sat` */
export function localTime(at: number, timeZone: string): string {
  const key = `${Math.floor(at / MINUTE)} ${timeZone}`;
  if (last.key !== key) {
    const parts = formatterFor(timeZone).formatToParts(at);
    const pick = (...types: string[]): (string | undefined)[] =>
      types.map((type) => parts.find((part) => part.type === type)?.value);
    const date = pick("year", "month", "day").join("-");
    last = { key, text: `${date} ${pick("hour", "minute").join(":")} ${pick("weekday")}` };
  }
  return last.text;
}

/** `2027-01-02` */
export function utcDay(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

/** The wait before try number `attempt + 1`: it doubles from `first` up to `most`, with a little jitter. */
export function backoff(attempt: number, first: number, most: number): number {
  return Math.round(Math.min(most, first * 2 ** attempt) * (0.75 + Math.random() / 4));
}

/** Rejects with the signal's reason if it aborts first. No timer is left behind, since one would be billed. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Waits for `work`, or rejects as soon as the signal aborts. The work itself goes on. */
export function untilAborted<Result>(work: Result | Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * Runs `work` with a signal that aborts after `seconds` or with `parent`. It rejects at that moment, with a
 * `TimeoutError` or the parent's reason, even if the work ignores its signal.
 */
export async function withTimeout<Result>(
  seconds: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const ended = Promise.withResolvers<never>();
  const end = (reason: unknown): void => {
    ended.reject(reason);
    controller.abort(reason);
  };
  const follow = (): void => end(parent?.reason);
  const timer = setTimeout(() => end(new TimeoutError(`It took more than ${seconds} s.`)), seconds * SECOND);
  parent?.addEventListener("abort", follow, { once: true });
  try {
    return await Promise.race([ended.promise, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener("abort", follow);
  }
}
