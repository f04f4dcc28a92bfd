import * as fc from "fast-check";
import { expect, test } from "vitest";
import { hasItems } from "../../src/agent/briefs.ts";
import { describeSchedule, missedSince, nextDue, paceOf, parseSchedule } from "../../src/core/schedule.ts";

const NEW_YORK = "America/New_York";

function dueTimes(when, zone, from, count) {
  let at = Date.parse(from);
  const schedule = parseSchedule(when, zone, at);
  return Array.from({ length: count }, () => {
    at = nextDue(schedule, at);
    return at && new Date(at).toISOString().slice(0, 16);
  });
}

test("S16: a daily job keeps its local time, and a skipped or repeated time fires once", () => {
  expect(dueTimes("0 9 * * *", NEW_YORK, "2027-03-13T00:00Z", 2)).toEqual([
    "2027-03-13T14:00",
    "2027-03-14T13:00",
  ]);
  expect(dueTimes("30 2 * * *", NEW_YORK, "2027-03-13T12:00Z", 2)).toEqual([
    "2027-03-14T07:00",
    "2027-03-15T06:30",
  ]);
  expect(dueTimes("30 1 * * *", NEW_YORK, "2027-11-06T12:00Z", 2)).toEqual([
    "2027-11-07T05:30",
    "2027-11-08T06:30",
  ]);
  expect(dueTimes("30 1,13 * * *", NEW_YORK, "2027-11-07T00:00Z", 2)).toEqual([
    "2027-11-07T05:30",
    "2027-11-07T18:30",
  ]);
  expect(dueTimes("2027-03-14 02:30", NEW_YORK, "2027-03-01T00:00Z", 2)).toEqual([
    "2027-03-14T07:30",
    undefined,
  ]);
  expect(dueTimes("2027-11-07 01:30", NEW_YORK, "2027-03-01T00:00Z", 2)).toEqual([
    "2027-11-07T05:30",
    undefined,
  ]);
});

test.each([
  ["in 20m", "2027-01-04T04:20"],
  ["In 1 hour 30 minutes", "2027-01-04T05:30"],
  ["２０分钟后", "2027-01-04T04:20"],
  ["every day", "2027-01-05T04:00"],
  ["每2小时", "2027-01-04T06:00"],
  ["at 9:00", "2027-01-05T01:00"],
  ["18：30", "2027-01-04T10:30"],
  ["2027/2/1 9:00", "2027-02-01T01:00"],
  ["2027-02-01T09:00:00-05:00", "2027-02-01T14:00"],
  [' "0  9 * * MON-FRI" ', "2027-01-05T01:00"],
  ["tomorrow 9am", "2027-01-05T01:00"],
  ["today at 12:30 PM", "2027-01-04T04:30"],
  ["明天晚上9点半", "2027-01-05T13:30"],
  ["every day at 12am", "2027-01-04T16:00"],
  ["每天 下午3点5分", "2027-01-04T07:05"],
  ["in an hour", "2027-01-04T05:00"],
  ["in half an hour", "2027-01-04T04:30"],
  ["半小时后", "2027-01-04T04:30"],
  ["@daily", "2027-01-04T16:00"],
])("%s is read as people mean it", (when, expected) => {
  expect(dueTimes(when, "Asia/Shanghai", "2027-01-04T04:00Z", 1)).toEqual([expected]);
});

test.each([
  ["61 * * * *", "Invalid value for minute: 61"],
  ["0 0 30 2 *", "never comes"],
  ["0 0 9 * * *", "is not a schedule"],
  ["2027-02-30 09:00", "not a time that exists"],
  ["25:00", "not a time that exists"],
  ["2020-01-01 09:00", "is in the past: it is 2027-01-04 04:00 Mon in UTC"],
  ["in 3 months", "not a length of time"],
  ["in 9999 weeks", "more than ten years"],
  ["every 1M", "minutes or months"],
  ["today 1am", "is in the past"],
  ["tomorrow", "is not a schedule"],
  ["", "is not a schedule"],
])("%s is refused with the cause and an example", (when, cause) => {
  const parse = () => parseSchedule(when, "UTC", Date.parse("2027-01-04T04:00Z"));
  expect(parse).toThrow(cause);
  expect(parse).toThrow('"0 9 * * 1"');
});

test("a zone that does not exist is refused with examples", () => {
  expect(() => parseSchedule("09:00", "Beijing", 0)).toThrow(/"Beijing" is not a time zone.*Asia\/Shanghai/);
  expect(() => parseSchedule("09:00", "CST", 0)).toThrow("not a time zone");
});

test("due times rise, none is counted twice, and a description reads back the same", async () => {
  const field = (most) =>
    fc.oneof(
      fc.constant("*"),
      fc.nat(most),
      fc.integer({ min: 2, max: most }).map((step) => `*/${step}`),
    );
  const cron = fc
    .tuple(field(59), field(23), field(6))
    .map(([minute, hour, day]) => `${minute} ${hour} * * ${day}`);
  const every = fc
    .tuple(fc.integer({ min: 1, max: 500 }), fc.constantFrom("s", "m", "h", "d"))
    .map((parts) => `every ${parts.join("")}`);
  const zone = fc.constantFrom("UTC", NEW_YORK, "Australia/Lord_Howe", "Asia/Kathmandu");
  const start = fc
    .constantFrom("2027-03-14T06:00Z", "2027-11-07T05:00Z", "2027-04-03T14:00Z")
    .map(Date.parse);
  await fc.assert(
    fc.property(fc.oneof(cron, every), zone, start, (when, timeZone, now) => {
      const schedule = parseSchedule(when, timeZone, now);
      expect(parseSchedule(describeSchedule(schedule), timeZone, now)).toEqual(schedule);
      const times = [nextDue(schedule, now)];
      for (let count = 0; count < 8; count++) times.push(nextDue(schedule, times.at(-1)));
      expect(times.every((at, index) => at > (times[index - 1] ?? now))).toBe(true);
      expect(missedSince(schedule, times[0], times.at(-1))).toBe(8);
      expect(paceOf(schedule, now).perDay).toBeGreaterThan(0);
    }),
    { seed: 6, numRuns: 150 },
  );
});

test("any text is a schedule or a refusal", async () => {
  const word = fc.constantFrom(
    "in",
    "every",
    "*",
    "*/0",
    "5",
    "1-",
    "L",
    "#",
    "@",
    "9:00",
    "m",
    "后",
    "2027-1-1",
    "z",
    ",",
    "?",
  );
  await fc.assert(
    fc.property(fc.array(word, { maxLength: 7 }), fc.constantFrom("", " "), (words, gap) => {
      try {
        expect(nextDue(parseSchedule(words.join(gap), "UTC", 1e12), 1e12)).toBeGreaterThan(1e12);
      } catch (error) {
        expect(error.name).toBe("InputError");
      }
    }),
    { seed: 6, numRuns: 2000 },
  );
});

test("a checklist of headings, comments and empty or ticked items is empty", () => {
  const empty = [
    "",
    "\ufeff# Heartbeat\r\n\r\n- [ ]\r\n* \r\n---\r\n1.\r\n",
    "<!-- check\nthe mail -->",
    "- [x] done",
  ];
  expect(empty.filter(hasItems)).toEqual([]);
  expect(["- [ ] mail", "# H\n查看天气", "#1 thing"].every(hasItems)).toBe(true);
});
