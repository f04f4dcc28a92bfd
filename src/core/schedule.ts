import { Cron } from "croner";
import { explain, InputError } from "nahida-sdk";
import { ellipsize } from "./clip.ts";
import { DAY, HOUR, isTimeZone, localTime, MINUTE, SECOND, utcDay } from "./time.ts";

export type Schedule = { timeZone: string } & (
  | { at: number }
  | { everyMs: number; from: number }
  | { cron: string }
);

const MAX_WHEN = 200;
const FURTHEST = 10 * 366 * DAY;
/** Counting what was missed stops here for a cron expression, since each step converts between zones. */
const MAX_COUNTED = 200;
const FORMS =
  'Write "in 20m", "09:00", "2030-03-01 09:00", "every 2h" or a cron expression such as "0 9 * * 1".';

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?|秒钟?)$/, SECOND],
  [/^(m|mins?|minutes?|分钟?)$/, MINUTE],
  [/^(h|hrs?|hours?|个?小时)$/, HOUR],
  [/^(d|days?|天)$/, DAY],
  [/^(w|weeks?|周|个?星期)$/, 7 * DAY],
];
const DATE_TIME =
  /^(?:(\d{4})[-/](\d\d?)[-/](\d\d?)[ t])?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(z|[+-]\d\d:\d\d)?$/;

function refusal(when: string, cause: string): InputError {
  return new InputError(`"${ellipsize(when, 60)}" ${cause} ${FORMS}`);
}

/** `1h30m`, `2 days`, or a unit alone. */
function durationOf(text: string, when: string): number {
  const terms = [...text.matchAll(/(\d+(?:\.\d+)?)? ?(\p{L}+) ?/gu)];
  const lengths = terms.map(
    ([, count = 1, unit = ""]) =>
      Number(count) * (UNITS.find(([form]) => form.test(unit))?.[1] ?? Number.NaN),
  );
  const total = Math.round(lengths.reduce((sum, length) => sum + length, 0));
  if (terms.map(([term]) => term).join("") !== text || !(total >= SECOND))
    throw refusal(when, "is not a length of time.");
  if (total > FURTHEST) throw refusal(when, "is more than ten years.");
  return total;
}

function cronOf(pattern: string, timezone: string): Cron {
  // So that "30 1,13 * * *" too runs once on a night when the clocks change.
  return new Cron(pattern, { timezone, mode: "5-part", fixedTimeRule: "no-wildcard" });
}

/** A time of day alone is the next such time. */
function momentOf(fields: (string | undefined)[], when: string, timeZone: string, now: number): number {
  const [year, month = "", day = "", hour = "", minute = "", second = "00", offset] = fields;
  const two = (digits: string): string => digits.padStart(2, "0");
  const date = year ? `${year}-${two(month)}-${two(day)}` : "2000-01-01";
  const local = `${date}T${two(hour)}:${minute}:${second}`;
  const asUtc = new Date(`${local}Z`);
  if (!asUtc.toJSON()?.startsWith(local)) throw refusal(when, "is not a time that exists.");
  if (offset && !year) throw refusal(when, "needs a date with its offset.");
  if (offset) return Date.parse(local + offset.toUpperCase());
  const next = year
    ? new Cron(local, { timezone: timeZone }).getOnce()
    : cronOf(`${Number(minute)} ${Number(hour)} * * *`, timeZone).nextRun(new Date(now));
  return next?.getTime() ?? Number.NaN;
}

const CLOCK =
  /^(?:at )?(凌晨|早上|上午|中午|下午|晚上)? ?(\d\d?)(?::(\d\d)|点(?:(半)|(\d\d?)分?)?)? ?([ap]m)?$/;

/** `9am`, `21:30` or `晚上9点半`, as `HH:MM`. A bare number is not a time. */
function clockOf(text: string): string | undefined {
  const [, part = "", hours, minutes, half, chineseMinutes, meridiem] = CLOCK.exec(text.trim()) ?? [];
  if (hours === undefined || !(meridiem || /[:点]/.test(text))) return undefined;
  const given = Number(hours);
  const isLater = meridiem === "pm" || /下午|晚上/.test(part) || (part === "中午" && given < 6);
  const isMidnight = given === 12 && (meridiem === "am" || part === "凌晨");
  // Midnight "in the evening" could be either end of the day.
  if (given === 12 && part === "晚上") return undefined;
  const hour = isMidnight ? 0 : given + (isLater && given < 12 ? 12 : 0);
  return `${hour}:${(minutes ?? chineseMinutes ?? (half ? "30" : "0")).padStart(2, "0")}`;
}

/** Rewrites everyday forms as a time of day, a date and time, or a cron expression. */
function plainForm(text: string, timeZone: string, now: number): string {
  const [, day, rest = text] = /^(every day|daily|每天|today|今天|tomorrow|明天)(.+)$/.exec(text) ?? [];
  const clock = clockOf(rest);
  if (!clock) return text.replace(/\ban? (?=[a-z])/, "1 ").replace(/半个?小时|half 1 hour/, "30m");
  if (!day) return clock;
  if (/every|daily|每/.test(day)) return `${clock.split(":").reverse().map(Number).join(" ")} * * *`;
  const today = Date.parse(localTime(now, timeZone).slice(0, 10));
  return `${utcDay(today + (/tomorrow|明/.test(day) ? DAY : 0))} ${clock}`;
}

/** Reads a schedule as people and models write it. What it throws gives the cause and examples. */
export function parseSchedule(when: string, timeZone: string, now: number): Schedule {
  if (!isTimeZone(timeZone)) {
    throw new InputError(
      `"${ellipsize(timeZone, 60)}" is not a time zone. Give an IANA name, such as Asia/Shanghai or America/New_York.`,
    );
  }
  if (when.length > MAX_WHEN) throw refusal(when, "is too long for a schedule.");
  if (/\d ?M\b/.test(when) && /[a-z]/.test(when)) throw refusal(when, "may mean minutes or months.");
  const typed = when
    .normalize("NFKC")
    .toLowerCase()
    .replace(/["'`“”‘’]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const text = plainForm(typed, timeZone, now);

  const every = /^(?:every |每隔?) ?(.+)$/.exec(text)?.[1];
  if (every) return { timeZone, everyMs: durationOf(every, when), from: now };
  const [, delay, delayBefore] = /^(?:in (.+)|(.+?)(?:之后|以后|后))$/.exec(text) ?? [];
  const wait = delay ?? delayBefore;
  if (wait) return { timeZone, at: now + durationOf(wait, when) };

  const fields = DATE_TIME.exec(text.replace(/^at /, ""));
  if (fields) {
    const at = momentOf(fields.slice(1), when, timeZone, now);
    if (at <= now) throw refusal(when, `is in the past: it is ${localTime(now, timeZone)} in ${timeZone}.`);
    if (!(at - now <= FURTHEST)) throw refusal(when, "is not a time within ten years.");
    return { timeZone, at };
  }

  if (!/^(@[a-z]+|[^ :]+( [^ :]+){4})$/.test(text)) throw refusal(when, "is not a schedule.");
  const schedule = { timeZone, cron: text };
  let next: number | undefined;
  try {
    next = nextDue(schedule, now);
  } catch (error) {
    throw refusal(when, `is not a cron expression (${explain(error).replace(/^CronPattern: |\.$/g, "")}).`);
  }
  if (next === undefined) throw refusal(when, "never comes.");
  return schedule;
}

/** The first due time after `after`. */
export function nextDue(schedule: Schedule, after: number): number | undefined {
  if ("at" in schedule) return schedule.at > after ? schedule.at : undefined;
  if ("cron" in schedule) return cronOf(schedule.cron, schedule.timeZone).nextRun(new Date(after))?.getTime();
  const { from, everyMs } = schedule;
  return from + (Math.floor(Math.max(0, after - from) / everyMs) + 1) * everyMs;
}

/** How many further due times have passed since `dueAt`. */
export function missedSince(schedule: Schedule, dueAt: number, now: number): number {
  if ("everyMs" in schedule) return Math.floor((now - dueAt) / schedule.everyMs);
  let missed = 0;
  for (let at = nextDue(schedule, dueAt); at !== undefined && at <= now && missed < MAX_COUNTED; missed++)
    at = nextDue(schedule, at);
  return missed;
}

/** How often it is due on a day that it is due at all, and the shortest wait between two times. */
export function paceOf(schedule: Schedule, now: number): { perDay: number; gapMs: number } {
  if ("at" in schedule) return { perDay: 1, gapMs: Infinity };
  if ("everyMs" in schedule) return { perDay: Math.ceil(DAY / schedule.everyMs), gapMs: schedule.everyMs };
  const cron = new Cron(schedule.cron, { utcOffset: 0, mode: "5-part" });
  const after = (at: number): number => cron.nextRun(new Date(at))?.getTime() ?? Infinity;
  const midnight = Math.floor(after(now) / DAY) * DAY;
  const pace = { perDay: 0, gapMs: Infinity };
  for (let at = after(midnight - SECOND); at < midnight + DAY; pace.perDay++) {
    const next = after(at);
    pace.gapMs = Math.min(pace.gapMs, next - at);
    at = next;
  }
  return pace;
}

/** In a form that `parseSchedule` reads. */
export function describeSchedule(schedule: Schedule): string {
  if ("cron" in schedule) return schedule.cron;
  if ("at" in schedule) return localTime(schedule.at, schedule.timeZone).slice(0, 16);
  const { everyMs } = schedule;
  const [unit, length] = (
    [
      ["d", DAY],
      ["h", HOUR],
      ["m", MINUTE],
    ] as const
  ).find(([, ms]) => everyMs % ms === 0) ?? ["s", SECOND];
  return `every ${everyMs / length}${unit}`;
}
