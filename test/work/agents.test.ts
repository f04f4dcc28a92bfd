import { expect, test } from "vitest";
import { never, OWNER, until } from "../bot/harness.ts";
import { GUEST, HOME, isChild, MEMBER, startWorkBot } from "./harness.ts";

const spawn = (task, more) => [
  "agent_spawn",
  { task: typeof task === "string" ? task : JSON.stringify(task), ...more },
];
const times = (text, words) => text.split(words).length - 1;
/** How often the words are in a session's history, apart from what the model has repeated. */
const timesTold = async (bot, words, session = HOME) =>
  times(
    JSON.stringify(await bot.sql(session, "SELECT entry FROM history WHERE entry ->> 'type' != 'assistant'")),
    words,
  );

/** Children that answer once they are let go. */
function gated() {
  const gates = new Map();
  const gateOf = (task) => gates.get(task) ?? gates.set(task, Promise.withResolvers()).get(task);
  return {
    child: (task) => gateOf(task).promise,
    release: (task, answer = `did ${task}`) => gateOf(task).resolve(answer),
  };
}

test("sub-agents run side by side, a yield ends the run, and all the results start one more", async () => {
  const { child, release } = gated();
  const bot = await startWorkBot({ child });
  await bot.send([spawn("a"), spawn("b"), spawn("c"), ["agent_yield"]]);
  await until(() => expect(bot.childRequests()).toHaveLength(3));
  await bot.settled();
  expect(bot.model.requests.filter((request) => !isChild(request))).toHaveLength(1);
  expect(await bot.ask("/agents")).toMatch(/1 a: running.*2 b: running.*3 c: running/s);

  release("b");
  release("c", "ANNOUNCE_SKIP");
  await bot.statuses(["running", "done", "quiet"]);
  expect(await bot.ask("meanwhile")).toBe("echo: meanwhile");
  release("a");
  expect(await bot.said("heard")).toMatch(
    /1 has finished.*did a.*2 has finished.*did b.*3 has finished, with nothing/s,
  );
  await bot.settled();
  expect(bot.texts()).toHaveLength(3);

  await until(() =>
    expect(
      bot
        .logged("probe.task")
        .map(({ status }) => status)
        .sort()
        .join(),
    ).toBe("done,done,queued,queued,queued,quiet,running,running,running"),
  );
  const { lines } = await bot.api("GET", "/tasks/metrics");
  expect(lines).toMatchObject([
    { kind: "agent", status: "done", count: 2, waitMs: expect.any(Number) },
    { status: "quiet", count: 1 },
  ]);
  const page = (await bot.api("GET", "/tasks?limit=2")).items;
  expect((await bot.api("GET", `/tasks?cursor=${page[1].id}`)).items.map((task) => task.id)).toEqual([
    `${HOME}/1`,
  ]);
});

test("a yield can end with the first result or after a time, and the rest still report", async () => {
  const { child, release } = gated();
  const bot = await startWorkBot({ child });
  await bot.send([spawn("a"), spawn("b"), ["agent_yield", { until: "any" }]]);
  await until(() => expect(bot.childRequests()).toHaveLength(2));
  await bot.settled();
  release("a");
  await bot.said("heard.*1 has finished");
  await bot.send([["agent_yield", { timeout_seconds: 1 }]]);
  await bot.said("Your wait is over.*: 2");
  release("b");
  await bot.said("heard.*2 has finished");
  expect(await bot.ask([["agent_yield"]])).toContain("nothing to wait for");
});

test("agent_wait takes a result in place of its note, and ANNOUNCE_SKIP wakes nobody", async () => {
  const { child, release } = gated();
  const bot = await startWorkBot({ child });
  await bot.ask([spawn("a"), spawn("b")]);
  expect(await bot.ask([["agent_wait", { id: 1, timeout_seconds: 0 }]])).toContain("still running");
  const waited = bot.ask([["agent_wait", { id: 1 }]]);
  await until(async () =>
    expect(
      JSON.stringify(await bot.sql(HOME, "SELECT entry FROM history ORDER BY seq DESC LIMIT 1")),
    ).toMatch(/toolCalls.*agent_wait/),
  );
  release("a");
  expect(await waited).toContain("did a");
  expect(await bot.ask([["agent_wait", { id: 1 }]])).toContain("you have been given its result");
  release("b", "ANNOUNCE_SKIP");
  expect(await bot.ask("/agent_wait 2")).toContain("nothing to report");
  await bot.settled();
  expect(bot.texts()).toHaveLength(5);
  expect(await timesTold(bot, "did a")).toBe(1);
});

test.each([false, true])(
  "S23: a result waits behind a long tool call and arrives once, in its topic (restart: %s)",
  async (restarts) => {
    const bot = await startWorkBot();
    const long = Promise.withResolvers();
    bot.probe.respond = () => long.promise;
    await bot.send([spawn("quick"), ["look"]], { chat: -100, topic: 36 });
    await bot.statuses(["done"]);
    await until(async () => expect(await bot.sql("telegram:-100:36", "SELECT 1 FROM inbox")).toHaveLength(1));
    if (restarts) await bot.restart();
    long.resolve("at last");
    await bot.said("did quick", -100);
    await bot.settled("telegram:-100:36");
    expect(bot.telegram.view(-100).filter(({ text }) => text.includes("did quick"))).toMatchObject([
      { threadId: 36 },
    ]);
    expect(await timesTold(bot, "did quick", "telegram:-100:36")).toBe(1);
  },
);

test("S24: a child that never answers times out, the person is told, and the chat goes on", async () => {
  const bot = await startWorkBot({ child: never });
  await bot.ask([spawn("hang", { timeout_seconds: 2 })]);
  expect(await bot.ask("still there?")).toBe("echo: still there?");
  await bot.said("Sub-agent 1 \\(hang\\) ran out of time");
  await bot.said("heard.*Sub-agent 1 has timed out");
  const [task] = await bot.statuses(["timed out"]);
  expect(task.tokens).toBeGreaterThan(0);
  await until(() => expect(bot.childRequests()).toMatchObject([{ aborted: true }]));
});

test("killing the runtime at each stage of a spawn loses and doubles nothing", {
  timeout: 120_000,
}, async () => {
  const bot = await startWorkBot({
    variables: {
      NAHIDA_ACCESS: "open",
      NAHIDA_MEMBERS: [...Array(7).keys()].map((at) => `telegram:${20 + at}`).join(),
    },
  });
  // One chat is held at each stage, and one kill meets them all.
  let isHeld = true;
  const reached = new Set();
  const hold = (stage, answer) => (isHeld ? reached.add(stage) && never() : answer);
  bot.probe.respond = ({ name, value }) => (value === "held" ? hold(name, "looked") : "acted");
  bot.model.respond((request) => {
    const { messages, lastUserText } = request;
    const stage = /stage (\w+)/.exec(JSON.stringify(messages))[1];
    const at = (name, answer) => (stage === name ? hold(name, answer) : answer);
    const act = { name: "act", input: { value: stage } };
    if (isChild(request))
      return messages.length === 1
        ? at("childModel", { toolCalls: [act] })
        : at("childActed", `result of ${stage}`);
    if (lastUserText.includes("result of")) return at("resultTaken", `final ${stage}`);
    const calls = [
      { name: "agent_spawn", input: { task: `stage ${stage}` } },
      { name: "agent_yield", input: {} },
    ];
    return at("parentModel", {
      toolCalls: stage === "look" ? [...calls, { name: "look", input: { value: "held" } }] : calls,
    });
  });
  const stages = ["parentModel", "look", "childModel", "childActed", "resultTaken"];
  for (const [at, stage] of stages.entries()) await bot.send(`stage ${stage}`, { from: 20 + at });
  await until(() => expect([...reached].sort()).toEqual(stages.toSorted()));

  // The hand-over and the report are each a call between two objects. Here its record is lost after it arrived.
  await bot.send("stage handOver", { from: 25 });
  await bot.said("final", 25);
  await bot.settled("telegram:25");
  const [{ json }] = await bot.sql("telegram:25/1", "SELECT json FROM state");
  await bot.sql("telegram:25/1", "UPDATE state SET json = json_set(json, '$.child.dueAt', 0)");
  await bot.sql(
    "telegram:25",
    "UPDATE tasks SET due_at = 0, task = json_set(task, '$.order', json(?))",
    JSON.stringify(JSON.parse(json).child),
  );
  await bot.restart({}, () => {
    isHeld = false;
  });
  await bot.ask("/status", { from: 25 });

  for (const [at, stage] of [...stages, "handOver"].entries()) {
    await bot.said("final", 20 + at);
    await bot.settled(`telegram:${20 + at}`);
    expect(bot.texts(20 + at).filter((text) => text.includes("final"))).toEqual([`final ${stage}`]);
    expect(await timesTold(bot, `result of ${stage}`, `telegram:${20 + at}`)).toBe(1);
    expect(bot.probe.calls.filter(({ value, name }) => name === "act" && value === stage)).toHaveLength(1);
  }
  await bot.statuses(Array(6).fill("done"));
  await until(async () =>
    expect(await bot.sql("telegram:25", "SELECT due_at FROM tasks")).toEqual([{ due_at: null }]),
  );
});

test("a child gets its context, instructions and model, and no tool that it was not meant to", async () => {
  const bot = await startWorkBot();
  await bot.ask("the colour is teal");
  await bot.ask([
    spawn("alone", { without_tools: ["act"] }),
    spawn("forked", {
      context: "fork",
      instructions: "Be brief.",
      model: "openai-compatible/other",
      tools: ["admin", "look"],
    }),
  ]);
  await bot.statuses(["done", "done"]);
  const [alone, forked] = ["alone", "forked"].map((task) =>
    bot.childRequests().find(({ lastUserText }) => lastUserText.endsWith(task)),
  );
  expect(JSON.stringify(alone.messages)).not.toContain("teal");
  expect(alone.tools).toContain("look");
  for (const name of [
    "act",
    "admin",
    "hasty",
    "agent_spawn",
    "cron_create",
    "exec",
    "message",
    "sessions_send",
  ]) {
    expect(alone.tools).not.toContain(name);
    expect(alone.system).not.toContain(`- ${name}:`);
  }
  expect(forked).toMatchObject({ model: "other", tools: ["look", "admin"] });
  expect(forked.lastUserText).toMatch(/teal.*Be brief/s);

  await bot.settled();
  await bot.send([spawn([spawn("deeper")]), ["agent_yield"]]);
  await bot.said("There is no tool agent_spawn");
  await bot.settled();
  expect(await bot.ask([spawn("x", { tools: ["agent_spawn"] })])).toContain("no tool that you can pass on");
  expect(await bot.ask([spawn("x", { tools: ["admin"] })], { from: MEMBER })).toContain(
    "no tool that you can pass on",
  );
  expect(await bot.ask([spawn("x")], { from: GUEST })).toContain("needs the role member");
  expect(await bot.ask([spawn("forbidden")])).toContain("policy does not allow");
});

test("what a child has fetched marks its parent, and its tokens count against the chat's cap", async () => {
  const bot = await startWorkBot();
  await bot.send([spawn([["browse"]]), ["agent_yield"]], { from: MEMBER });
  await bot.said("browse did", MEMBER);
  await bot.settled("telegram:2");
  const [{ tainted, spent }] = await bot.sql(
    "telegram:2",
    "SELECT json ->> 'tainted' AS tainted, json ->> '$.ledger.spent' AS spent FROM state",
  );
  expect(tainted).toBe(1);
  await until(async () =>
    expect(
      await bot.d1("SELECT total(counted) AS spent, count(DISTINCT session) AS sessions FROM usage"),
    ).toEqual([{ spent, sessions: 1 }]),
  );
});

test("a lane holds its limit and passes its places on, and one failure harms no other", async () => {
  const { child, release } = gated();
  const bot = await startWorkBot({ child, settings: { agents: { atOnce: 2, perRun: 4 } } });
  expect(await bot.ask(["a", "b", "c", "d", "e"].map((task) => spawn(task)))).toContain(
    "One run may spawn 4",
  );
  const labels = async (status) => (await bot.ledger(`status=${status}`)).map((task) => task.label);
  await until(async () =>
    expect([(await labels("running")).length, (await labels("queued")).length]).toEqual([2, 2]),
  );
  const [first] = await labels("running");
  release(first, { error: { status: 401 } });
  await bot.said(`\\(${first}\\) failed`);
  await until(async () =>
    expect([(await labels("running")).length, (await labels("queued")).length]).toEqual([2, 1]),
  );
  for (const task of "abcd") release(task);
  await until(async () => expect(await labels("done")).toHaveLength(3));
});

test("tasks that end together each pass their place to a different one", async () => {
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  const bot = await startWorkBot({ child: () => first.promise, settings: { agents: { atOnce: 4 } } });
  await bot.ask([..."abcdefgh"].map((task) => spawn(task)));
  await until(async () => expect(await bot.ledger("status=queued")).toHaveLength(4));
  await until(() => expect(bot.childRequests()).toHaveLength(4));
  bot.child = () => second.promise;
  first.resolve("done");
  await until(() => expect(bot.childRequests()).toHaveLength(8));
});

test("results that spawn again come to an end without a new message", async () => {
  const bot = await startWorkBot({ settings: { agents: { perRun: 1 } } });
  bot.model.respond((request) => {
    if (isChild(request)) return "more to do";
    const last = request.messages.at(-1);
    if (last.role === "tool")
      return last.text && request.messages.at(-2).text.includes("enough") ? "giving up" : "NO_REPLY";
    return {
      toolCalls: [
        { name: "agent_spawn", input: { task: "again" } },
        { name: "agent_yield", input: {} },
      ],
    };
  });
  await bot.send("go");
  await bot.said("giving up");
  expect(bot.childRequests()).toHaveLength(4);
});

test("/stop stops the children too, but only one's own, and no result follows", async () => {
  const bot = await startWorkBot({ child: never });
  const group = { chat: -100 };
  await bot.ask([spawn("owner's"), spawn("second")], group);
  await bot.send([spawn("member's"), ["agent_yield"]], { ...group, from: MEMBER });
  await bot.statuses(["running", "running", "running"]);
  expect(await bot.ask("/agent_stop 1", { ...group, from: MEMBER })).toContain("someone else's");
  expect(await bot.ask("/stop", { ...group, from: GUEST })).toContain("someone else's");
  expect(await bot.ask("/stop", { ...group, from: MEMBER })).toBe("Stopped.");
  await bot.statuses(["running", "running", "stopped"]);
  expect(await bot.ask([["agent_stop", { id: 2 }]], group)).toContain("is stopped");
  expect(await bot.ask("/stop", group)).toBe("Stopped.");
  await bot.statuses(["stopped", "stopped", "stopped"]);
  await bot.settled("telegram:-100");
  expect(bot.texts(-100).join()).not.toContain("heard");
  expect(bot.childRequests().every((request) => request.aborted)).toBe(true);
  expect(await bot.ask("/agents", { from: OWNER })).toContain("no sub-agents");
});

test.each(["personTokens", "chatTokens"])(
  "children side by side pass %s by one step each at most",
  async (cap) => {
    const step = { toolCalls: [{ name: "look", input: {} }], usage: { input: 2000, output: 0 } };
    const bot = await startWorkBot({ child: () => step, settings: { spending: { [cap]: 40_000 } } });
    await bot.send(
      [..."abcdefgh"].map((task) => spawn(task)),
      { from: MEMBER },
    );
    await bot.statuses(Array(8).fill("capped"));
    expect(bot.childRequests().length * 2000).toBeLessThanOrEqual(40_000 + 8 * 2000);
    await bot.settled("telegram:2");
    expect(bot.texts(MEMBER).filter((text) => text.includes("had to stop"))).toHaveLength(1);
  },
);

test("others cannot fill an owner's lane, a wait for a place counts as time, and /agent_wait holds up no /stop", async () => {
  const bot = await startWorkBot({ child: never, settings: { agents: { atOnce: 1 } } });
  await bot.ask([spawn("first")], { from: MEMBER });
  await bot.statuses(["running"]);
  await bot.ask([spawn("waits", { timeout_seconds: 1 })], { from: MEMBER });
  await bot.ask([spawn("owner's")]);
  await bot.statuses(["running", "timed out", "running"]);
  await bot.send("/agent_wait 1");
  expect(await bot.ask("/stop")).toBe("Stopped.");
});
