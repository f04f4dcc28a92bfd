import { expect, test } from "vitest";
import { allOf } from "../../src/api/client.ts";
import { cancelJob, changeJob, createJob, listAllJobs, listJobs } from "../../src/api/routes/jobs.ts";
import { readLogs } from "../../src/api/routes/logs.ts";
import { readMetrics, readQuotas, readSeries } from "../../src/api/routes/metrics.ts";
import * as sessions from "../../src/api/routes/sessions.ts";
import { changeSettings } from "../../src/api/routes/settings.ts";
import { readUsage } from "../../src/api/routes/usage.ts";
import { MODEL_KEY, never, obedient, until } from "../bot/harness.ts";
import { startApi } from "./harness.ts";

const session = "telegram:1";
const NOT_FOUND = { status: 404, code: "not_found" };
const REFUSED = { error_code: 400, description: "Bad Request: not today" };

test("runs show in the timeline, the logs and the metrics, and a restart loses none", async () => {
  const bot = await startApi({ strict: false });
  const { cursor } = await bot.call(readLogs);
  const usage = { input: 100, output: 7, cached: 40 };
  bot.model.respond(() => ({ text: "hi", usage, delayMs: 50 }));
  await bot.ask("hello");
  bot.model.respond(obedient);
  await bot.ask([["act"], ["made_up"]]);
  bot.model.respond(() => ({ error: { status: 401, message: `${MODEL_KEY} is wrong.` } }));
  await bot.ask("fail");
  bot.model.respond(never);
  await bot.send("hang");
  await until(() => expect(bot.model.requests.at(-1).lastUserText).toContain("hang"));
  expect(await bot.call(sessions.readSession, { session })).toMatchObject({
    kind: "private",
    run: { steps: 0 },
  });
  expect((await bot.call(sessions.listRuns, { session })).items[0].outcome).toBe("running");
  expect(await bot.call(sessions.stopSession, { session })).toEqual({ stopped: true });
  expect(await bot.call(sessions.stopSession, { session })).toEqual({ stopped: false });
  await bot.restart();

  const runs = await allOf((cursor) => bot.call(sessions.listRuns, { session, cursor, limit: 1 }));
  expect(runs).toMatchObject([
    { trigger: "hang", outcome: "stopped", steps: [] },
    { trigger: "fail", outcome: "failed", error: expect.stringContaining("is wrong") },
    { outcome: "done", steps: [{ tools: [{ name: "act" }, { error: expect.any(String) }] }, { tools: [] }] },
    { trigger: "hello", outcome: "done", waitMs: expect.any(Number), steps: [{ tokens: usage }] },
  ]);
  expect(runs[3].steps[0].ms).toBeGreaterThanOrEqual(45);
  const transcript = await allOf((cursor) =>
    bot.call(sessions.listTranscript, { session, cursor, limit: 4 }),
  );
  expect(transcript.map(({ seq }) => seq)).toEqual([10, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
  expect(transcript.at(-2)).toMatchObject({ type: "assistant", text: "hi" });
  await expect(bot.call(sessions.listRuns, { session: "telegram:99" })).rejects.toMatchObject(NOT_FOUND);

  await until(async () => expect((await bot.call(readLogs)).entries).toHaveLength(4));
  await bot.call(changeSettings, { name: "Other" });
  const logs = await bot.call(readLogs, { after: cursor });
  expect(logs.entries).toMatchObject([
    { event: "run.done", session, detail: { steps: 1 } },
    { event: "run.done", detail: { steps: 2 } },
    { event: "run.failed", level: "error", detail: { error: runs[1].error } },
    { event: "run.stopped" },
    { event: "settings.changed", detail: { actor: "admin" } },
  ]);
  expect((await bot.call(readLogs, { limit: 2 })).entries).toEqual(logs.entries.slice(-2));
  expect(await bot.call(readLogs, { after: logs.cursor })).toEqual({ entries: [], cursor: logs.cursor });
  expect(JSON.stringify([runs, logs])).not.toContain(MODEL_KEY);

  const scrape = async () => (await (await bot.call(readMetrics)).text()).split("\n");
  const metrics = await scrape();
  expect(metrics).toEqual(
    expect.arrayContaining([
      'nahida_runs_total{outcome="done"} 2',
      'nahida_runs_total{outcome="failed"} 1',
      'nahida_runs_total{outcome="stopped"} 1',
      'nahida_reply_seconds_bucket{le="+Inf"} 4',
      "nahida_queue_wait_seconds_count 4",
      'nahida_tool_calls_total{tool="act",outcome="ok"} 1',
      'nahida_tool_calls_total{tool="other",outcome="error"} 1',
      'nahida_model_failures_total{kind="auth"} 1',
      'nahida_tokens_total{kind="cached"} 40',
      "nahida_cache_hits_total 1",
    ]),
  );
  const { points } = await bot.call(readSeries, { by: "hour", count: 2 });
  const sum = (name) => points[0][name] + points[1][name];
  expect([sum("messages"), sum("failures"), sum("cached")]).toEqual([4, 1, 40]);
  expect((await bot.call(readUsage, { by: "session" })).lines).toMatchObject([
    { key: session, input: sum("input") },
  ]);
  const { quotas } = await bot.call(readQuotas);
  expect(quotas.find(({ id }) => id === "objectRowsWritten").used).toBeGreaterThanOrEqual(4 * 15);

  // Days that are over are added up once, and their runs leave the logs.
  await bot.d1("UPDATE totals SET day = '2020-01-0' || (unixepoch(day) / 86400 % 2 + 1)");
  await bot.runtime.triggerCron();
  expect([await scrape(), await scrape()]).toEqual([metrics, metrics]);
  expect((await bot.call(readLogs)).entries).toMatchObject([{ event: "settings.changed" }]);
});

test("sessions are listed with their jobs and their undelivered replies, which can be sent again", async () => {
  const bot = await startApi({ variables: { NAHIDA_ACCESS: "open" }, strict: false });
  const people = Array.from({ length: 12 }, (_, at) => 10 + at);
  await Promise.all(people.map((from) => bot.ask("/cron add in 5h | tea", { from })));
  await bot.ask("hello", { chat: -5 });
  bot.telegram.intercept(({ method }) => (method === "sendMessage" ? REFUSED : undefined));
  for (const words of ["first", "second"]) {
    await bot.send(words);
    await bot.settled();
  }
  bot.telegram.intercept(() => undefined);
  await bot.call(createJob, { session: "telegram:10", when: "every 2h", text: "coffee" });

  const listed = (filter) =>
    allOf((cursor) => bot.call(sessions.listSessions, { ...filter, cursor, limit: 5 }));
  await until(async () =>
    expect(await listed({ only: "undelivered" })).toMatchObject([{ id: session, undelivered: 2 }]),
  );
  await until(async () => expect(new Set((await listed()).map(({ id }) => id)).size).toBe(14));
  expect(await listed({ kind: "group" })).toMatchObject([{ id: "telegram:-5" }]);
  expect(await listed({ search: "GRAM:21" })).toMatchObject([{ id: "telegram:21" }]);
  await expect(bot.call(sessions.listSessions, { cursor: "x" })).rejects.toMatchObject({ status: 400 });
  expect((await bot.call(readLogs)).entries.filter(({ event }) => event === "send.abandoned")).toHaveLength(
    2,
  );

  for (const limit of [1, 50]) {
    const jobs = await allOf((cursor) => bot.call(listAllJobs, { cursor, limit }));
    expect(jobs.map((job) => `${job.session} ${job.text}`)).toEqual(
      people.map((from) => `telegram:${from} tea`).toSpliced(1, 0, "telegram:10 coffee"),
    );
  }
  await bot.call(changeJob, { session: "telegram:10", id: 2, isPaused: true });
  await bot.call(cancelJob, { session: "telegram:10", id: 1 });
  expect((await bot.call(listJobs, { session: "telegram:10" })).items).toMatchObject([
    { id: 2, isPaused: true },
  ]);

  const [first, second] = (await bot.call(sessions.listUndelivered, { session })).items;
  expect(first).toMatchObject({ text: "echo: first", failure: expect.stringContaining("not today") });
  await bot.call(sessions.discardUndelivered, { session, id: first.id });
  await bot.call(sessions.retryUndelivered, { session, id: second.id });
  await expect(bot.call(sessions.retryUndelivered, { session, id: second.id })).rejects.toMatchObject(
    NOT_FOUND,
  );
  await until(async () => expect(await listed({ only: "undelivered" })).toEqual([]));
  expect(await bot.replies(1)).toEqual(["echo: second"]);
});
