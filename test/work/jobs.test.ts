import { expect, test } from "vitest";
import { never, OWNER, until } from "../bot/harness.ts";
import { DAY, GUEST, HOME, HOUR, MEMBER, MINUTE, startWorkBot } from "./harness.ts";

const refuse = (error_code, description, parameters) => ({ error_code, description, parameters });
const JOBS = `/sessions/${HOME}/jobs`;
const prompt = (when, text, more) => [["cron_create", { when, text, kind: "prompt", ...more }]];

test("S4: a reminder returns to its topic on time while the chat is busy, as text, with no model call", async () => {
  const bot = await startWorkBot();
  const place = { chat: -100, topic: 36 };
  expect(await bot.ask("/cron add in 1s | tea *now* <b>", place)).toMatch(
    /^Job 1 is set: next on \w+day.*\(UTC\)/,
  );
  bot.probe.respond = never;
  await bot.send([["act"]], place);
  await bot.said("⏰", -100);
  expect(bot.telegram.sentTo(-100).at(-1)).toMatchObject({ text: "⏰ tea *now* <b>", threadId: 36 });
  expect(bot.model.requests).toHaveLength(1);

  await bot.ask("/stop", place);
  await bot.ask("what was that?", place);
  expect(JSON.stringify(bot.model.requests.at(-1).messages)).toContain(
    "job 1 of telegram:1 sent this to the chat",
  );
  expect(await bot.ask("/cron", place)).toContain("There are no jobs");
  expect(await bot.ask("/cron runs", place)).toMatch(/^• 1 .*: done$/);
});

test("S17: 1 is Monday, 0 and 7 are Sunday, from the chat and the API, with date, weekday and zone", async () => {
  const bot = await startWorkBot();
  await bot.ask("/timezone Asia/Shanghai");
  for (const [day, name] of [
    [1, "Mon"],
    [0, "Sun"],
    [7, "Sun"],
  ]) {
    const when = `0 9 * * ${day}`;
    expect(await bot.ask(`/cron add ${when} ｜ x`)).toMatch(
      new RegExp(`${name}day.* 20\\d\\d at 09:00 \\(Asia/Shanghai\\)`),
    );
    expect(await bot.ask([["cron_create", { when, text: "x" }]])).toMatch(
      new RegExp(`20\\d\\d-\\d\\d-\\d\\d 09:00 ${name}, in the zone Asia/Shanghai`),
    );
    const { job } = await bot.api("POST", JOBS, { when, text: "x" });
    expect([new Date(job.next.at).getUTCDay(), new Date(job.next.at).getUTCHours(), job.timeZone]).toEqual([
      day % 7,
      1,
      "Asia/Shanghai",
    ]);
  }

  expect((await bot.api("PATCH", `${JOBS}/1`, { isPaused: true, text: "y" })).job).toMatchObject({
    isPaused: true,
    text: "y",
  });
  expect((await bot.api("DELETE", `${JOBS}/2`)).jobs).toHaveLength(8);
  expect(await bot.ask([["cron_update", { id: 1, paused: false, time_zone: "UTC" }]])).toContain(
    "09:00 Mon, in the zone UTC",
  );
  expect(await bot.api("POST", JOBS, { when: "0 9 * *", text: "x" })).toMatchObject({
    status: 400,
    error: { message: expect.stringContaining("0 9 * * 1") },
  });
  expect(await bot.api("POST", JOBS, { when: "in 1h", text: "x", by: "telegram:2" })).toMatchObject({
    status: 400,
  });
  expect(await bot.api("GET", "/sessions/telegram:99/jobs")).toMatchObject({ status: 404 });
  expect(await bot.ask("/cron add 2020-01-01 09:00 | x")).toContain("is in the past");
});

test("S18: each due time is delivered once, however often the bot is killed", {
  timeout: 60_000,
}, async () => {
  const bot = await startWorkBot({ child: never });
  await bot.ask("/cron add in 1s | once");
  await bot.said("⏰ once");
  await bot.settled();
  await bot.ask("/cron ask in 1s | the report");
  await bot.restart();
  await until(() => expect(bot.childRequests()).toHaveLength(1));
  bot.child = (task) => `did ${task}`;
  await bot.restart();
  await bot.said("did the report");
  await bot.settled();
  await bot.restart();
  await bot.statuses(["done", "done"]);
  await bot.sweep();
  expect(await bot.ask("/cron")).toContain("There are no jobs");
  expect(bot.texts().filter((text) => /once|report/.test(text))).toEqual(["⏰ once", "did the report"]);
});

test("S19: after downtime a job runs once, says that it is late, and its history has what was missed", async () => {
  const bot = await startWorkBot();
  const due = new Date(Math.floor(Date.now() / MINUTE) * MINUTE - 2 * MINUTE);
  await bot.ask(`/cron add ${due.getUTCMinutes()} ${due.getUTCHours()} * * * | daily`);
  await bot.ask(`/cron ask ${due.getUTCMinutes()} * * * * | hourly`);
  await bot.backdate(1, due.getTime());
  expect(await bot.said("⏰ daily")).toMatch(/^This is late: it was due at .* \(UTC\)\.\n/);
  await bot.statuses(["done"]);
  await bot.backdate(2, due.getTime() - DAY);
  expect(await bot.said("did hourly")).toContain("Runs missed since then: 24.");
  expect(bot.childRequests()).toHaveLength(1);
  expect(bot.childRequests()[0].lastUserText).toContain("This was due at");
  expect(await bot.ask("/cron runs 2")).toMatch(/done, 144\d min late, 24 more missed$/);
  const { items: jobs } = await bot.api("GET", JOBS);
  expect(jobs.map((job) => job.next.at - due.getTime())).toEqual([DAY, HOUR]);
});

test("a job that needs the model runs in a child with its own context, fewer tools, and its own line of usage", async () => {
  const bot = await startWorkBot();
  await bot.ask("a secret of this conversation");
  await bot.ask(
    prompt("in 1s", JSON.stringify([["look"], ["admin"], ["cron_create", { when: "in 1h", text: "x" }]])),
  );
  expect(await bot.said("look did")).toMatch(/no tool admin.*no tool cron_create/);
  expect(JSON.stringify(bot.childRequests())).not.toContain("a secret");
  await bot.ask(prompt("in 1s", JSON.stringify([["admin", { value: "named" }]]), { tools: ["admin"] }));
  await bot.said("admin did named");
  expect(await bot.ask(prompt("in 1s", "x", { tools: ["lok"] }))).toContain("Did you mean");
  await until(async () =>
    expect((await bot.api("GET", "/usage?by=job")).lines.map((line) => line.key).sort()).toEqual([
      "chat",
      "job 1",
      "job 2",
    ]),
  );
});

test("a run is tried again, repeated failure pauses the job with one notice, and it can be resumed", async () => {
  const failing = () => ({ error: { status: 503 } });
  const bot = await startWorkBot({
    child: failing,
    variables: { NAHIDA_AGENT_RETRIES: "0", NAHIDA_JOBS_RETRY_SECONDS: "0.1" },
  });
  await bot.ask("/cron ask in 1s | once");
  expect(await bot.said("Job 1 \\(once\\) is paused")).toContain("503");
  await bot.statuses(["failed", "failed", "failed"]);
  bot.child = (task) => `did ${task}`;
  await bot.send("/cron resume 1");
  await bot.said("did once");

  bot.child = () => ({ error: { status: 401 } });
  await bot.ask("/cron ask every 1s | again", { from: MEMBER });
  const notice = await bot.said("is paused", MEMBER);
  expect(notice).toContain("cannot sign in");
  expect(notice).not.toContain("401");
  expect(await bot.ask("/cron", { from: MEMBER })).toMatch(/paused$/);
  expect(bot.texts(MEMBER)).toHaveLength(3);
  expect((await bot.ledger("session=telegram:2&status=failed")).length).toBe(3);
});

test("a run that has used a tool is not tried again, and one that is still going is not overlapped", async () => {
  const bot = await startWorkBot({
    variables: { NAHIDA_AGENT_RETRIES: "0", NAHIDA_JOBS_RETRY_SECONDS: "0.1" },
  });
  bot.child = (_, { messages }) =>
    messages.length > 1 ? { error: { status: 503 } } : { toolCalls: [{ name: "act", input: {} }] };
  await bot.ask("/cron ask in 1s | pay");
  await bot.said("is paused");
  expect(bot.probe.calls).toHaveLength(1);

  bot.child = never;
  await bot.ask("/cron ask every 1s | slow");
  await until(async () => expect(await bot.ledger("status=skipped")).not.toEqual([]));
  await bot.ask("/cron cancel 2");
  await bot.statuses(["stopped"], "job=2&status=stopped");
  expect(bot.childRequests().filter((request) => request.lastUserText.includes("slow"))).toMatchObject([
    { aborted: true },
  ]);
});

test("a job stops at its own daily cap, and the chat hears of it once", async () => {
  const bot = await startWorkBot({
    child: () => ({ text: "report", usage: { input: 600, output: 0 } }),
    variables: { NAHIDA_JOBS_DAILY_TOKENS: "1000" },
  });
  await bot.ask("/cron ask every 1s | x");
  await bot.said("rests for now");
  const [{ due_at }] = await bot.sql(HOME, "SELECT due_at FROM jobs");
  await until(async () =>
    expect((await bot.sql(HOME, "SELECT due_at FROM jobs"))[0].due_at).toBeGreaterThan(due_at + 1000),
  );
  expect(bot.childRequests()).toHaveLength(2);
  expect(bot.texts().slice(1)).toEqual(["report", "report", expect.stringContaining("rests")]);
});

test("a job has its creator's rights as they are now, and only they or an owner change it", async () => {
  const bot = await startWorkBot({ settings: { jobs: { minIntervalSeconds: 60, runsPerDay: 100 } } });
  expect(await bot.ask("/cron ask in 1h | x", { from: GUEST })).toContain("needs the role member");
  expect(await bot.ask("/cron add every 30s | x", { from: GUEST })).toContain("every 60 s at most");
  expect(await bot.ask("/cron add */5 * * * * | x", { from: GUEST })).toContain("would make it 288");
  expect(await bot.ask(`/cron add in 1h | ${"x".repeat(2001)}`, { from: GUEST })).toContain(
    "1 to 2000 characters",
  );

  const group = { chat: -100 };
  await bot.ask("/role 4 member");
  await bot.ask("/role 5 guest");
  await bot.ask("/cron ask every 1h | demoted", { ...group, from: 4 });
  await bot.ask("/cron add every 1h | banned", { ...group, from: 5 });
  expect(await bot.ask("/cron cancel 1", { ...group, from: 5 })).toBe("Job 1 is someone else's.");
  await bot.ask("/role 4 guest");
  await bot.ask("/ban 5");
  await bot.backdate(1, Date.now(), "telegram:-100");
  await bot.said("no longer a member", -100);
  await bot.backdate(2, Date.now(), "telegram:-100");
  await bot.statuses(["failed", "failed"]);
  expect(bot.texts(-100).join()).not.toContain("⏰");
  expect(bot.childRequests()).toEqual([]);
  expect(await bot.ask("/cron cancel 1", group)).toBe("Job 1 is cancelled.");
});

test("a blocked chat's jobs rest until the bot is let back in", async () => {
  const bot = await startWorkBot();
  await bot.ask("/cron ask in 1h | x");
  await bot.post(bot.telegram.membership({ from: OWNER, status: "kicked" }));
  await bot.backdate(1, Date.now() - HOUR);
  await until(async () =>
    expect((await bot.d1("SELECT due_at FROM sessions"))[0].due_at).toBeGreaterThan(Date.now() + DAY),
  );
  expect(bot.childRequests()).toEqual([]);
  await bot.post(bot.telegram.membership({ from: OWNER, status: "member" }));
  expect(await bot.said("did x")).toContain("This is late");
});

test("a job that was made after outside text carries the mark, and its approval goes to the owners", async () => {
  const bot = await startWorkBot();
  await bot.ask("hello", { from: GUEST });
  await bot.ask([["browse"]]);
  const send = [["message", { to: "telegram:3", text: "from the job" }]];
  await bot.ask(prompt("in 1s", JSON.stringify(send), { tools: ["message"] }));
  const [, code] = /approve (\w+)/.exec(await bot.said("May I run message"));
  expect((await bot.ledger())[0].status).toBe("running");
  await bot.send(`/approve ${code}`);
  await bot.said("from the job", GUEST);
  await bot.statuses(["done"]);
});

test("outside text cannot fire a job with clean rights, and a topic or a group follows the person's zone", async () => {
  const bot = await startWorkBot();
  await bot.ask("/timezone Asia/Shanghai");
  expect(await bot.ask("/cron add 09:00 | x", { chat: -100, topic: 7 })).toContain("(Asia/Shanghai)");
  await bot.ask("/timezone Europe/Berlin", { chat: -100 });
  expect(await bot.ask("/cron add 09:00 | x", { chat: -100, topic: 7 })).toContain("(Europe/Berlin)");

  const send = [["message", { to: "telegram:-100", text: "x" }]];
  await bot.ask(prompt("0 0 1 1 *", JSON.stringify(send), { tools: ["message"], time_zone: "", model: "" }));
  await bot.ask([["browse"]]);
  await bot.ask([["cron_update", { id: 1, when: "in 1s" }]]);
  await bot.said("May I run message");
  expect(await bot.ask("/stop")).toBe("Stopped.");
  await bot.statuses(["stopped"]);
});

test("a single run that is paused and resumed while it runs is delivered once", async () => {
  const answer = Promise.withResolvers();
  const bot = await startWorkBot({ child: () => answer.promise });
  await bot.ask("/cron ask in 1s | x");
  await bot.statuses(["running"]);
  for (const action of ["pause", "resume", "pause"]) await bot.ask(`/cron ${action} 1`);
  answer.resolve("the answer");
  await bot.said("the answer");
  expect(await bot.ask("/cron")).toContain("There are no jobs");
  expect(bot.childRequests()).toHaveLength(1);
});

test("a job whose messages keep being refused is paused, and the owners are told", async () => {
  const bot = await startWorkBot({ strict: false, settings: { jobs: { pauseAfter: 2 } } });
  await bot.ask("/cron add every 1s | private words", { chat: -100, topic: 7, from: MEMBER });
  bot.telegram.intercept(
    ({ payload }) => Number(payload.chat_id) === -100 && refuse(400, "Bad Request: message thread not found"),
  );
  expect(await bot.said("cannot be delivered")).toMatch(/^Job 1 \(…\) in telegram:-100:7 is paused/);
  expect((await bot.api("GET", "/sessions/telegram:-100:7/jobs")).items).toMatchObject([{ isPaused: true }]);
});

test("another person's reminder stays out of a run that is under way", async () => {
  const bot = await startWorkBot();
  const tool = Promise.withResolvers();
  bot.probe.respond = () => tool.promise;
  await bot.send([["act"]], { chat: -100 });
  await bot.ask("/cron add in 1s | GUEST WORDS", { chat: -100, from: GUEST });
  await bot.said("⏰", -100);
  tool.resolve("acted");
  await bot.settled("telegram:-100");
  expect(bot.model.requests).toHaveLength(2);
  expect(JSON.stringify(bot.model.requests)).not.toContain("GUEST WORDS");
  await bot.ask("and?", { chat: -100 });
  expect(bot.model.requests.at(-1).lastUserText).toMatch(/job 1 of telegram:3 sent.*\nGUEST WORDS/);
});

test("/reset spares a job's run that is under way, and its history", async () => {
  const answer = Promise.withResolvers();
  const bot = await startWorkBot({ child: () => answer.promise });
  await bot.ask(prompt("in 1s", "look"));
  await until(() => expect(bot.childRequests()).toHaveLength(1));
  await bot.ask("/reset");
  await bot.statuses(["running"]);
  answer.resolve("looked");
  await bot.said("looked");
});

test("a guest's erasure takes their reminders out of a group, and leaves other people's job history", async () => {
  const bot = await startWorkBot();
  const group = { chat: -100 };
  await bot.ask("/cron add in 1s | GUEST WORDS", { ...group, from: GUEST });
  await bot.said("⏰ GUEST", -100);
  await bot.ask("/cron add every 1s | the owner's", group);
  await bot.said("⏰ the owner", -100);
  await bot.api("PATCH", "/sessions/telegram:-100/jobs/2", { isPaused: true });
  await bot.ask("one", group);
  expect(bot.model.requests.at(-1).lastUserText).toContain("GUEST WORDS");

  await bot.api("DELETE", `/people/telegram:${GUEST}`);
  await bot.runtime.triggerCron();
  await until(async () =>
    expect(new Set((await bot.ledger()).map((task) => task.job))).toEqual(new Set([2])),
  );
  await bot.ask("two", group);
  const request = JSON.stringify(bot.model.requests.at(-1).messages);
  expect(request).not.toContain("GUEST WORDS");
  expect(request).toContain("the owner's");
});

test("a topic's jobs rest while the bot is out of the group, and go on when it is back", async () => {
  const bot = await startWorkBot();
  const hasLeft = async () =>
    (await bot.sql("telegram:-100:7", "SELECT json ->> 'hasLeft' AS out FROM state"))[0].out;
  await bot.ask("/cron add every 1s | tick", { chat: -100, topic: 7 });
  await until(async () => expect(await bot.d1("SELECT 1 FROM sessions")).toHaveLength(1));
  await bot.post(bot.telegram.membership({ chat: -100, from: OWNER, status: "kicked" }));
  expect(await hasLeft()).toBe(1);
  const sent = bot.texts(-100).length;
  await bot.post(bot.telegram.membership({ chat: -100, from: OWNER, status: "member" }));
  await until(() => expect(bot.texts(-100).length).toBeGreaterThan(sent));
});
