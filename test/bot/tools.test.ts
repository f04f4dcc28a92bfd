import { expect, test } from "vitest";
import { call, never, OWNER, obedient, resultsOf, startBot, until } from "./harness.ts";

const GROUP = -100;
const write = (path, content) => [["workspace_write", { path, content }]];
const read = (path) => [["workspace_read", { path }]];

test("a bad call comes back as an error that the model can correct", async () => {
  const bot = await startBot();
  const toolCalls = [
    { name: "workspace_reed", input: {} },
    { name: "workspace_write", input: { path: 5 } },
    { name: "workspace_read", arguments: '{"path": "cut of' },
    { name: "hasty", input: {} },
    { name: "stray", input: {} },
    { name: "undeclared", input: {} },
  ];
  bot.probe.respond = never;
  bot.model.respond((request) => (resultsOf(request).length > 0 ? "done" : { toolCalls }));
  expect(await bot.ask("go")).toBe("done");
  expect(resultsOf(bot.model.requests[1])).toEqual([
    expect.stringContaining("Did you mean workspace_read?"),
    expect.stringMatching(/expected string.*at path.*at content/s),
    expect.stringContaining("not valid JSON"),
    expect.stringContaining("Timed out"),
    expect.stringContaining("may not reach not-declared.invalid"),
    expect.stringContaining('has not declared the permission "services workspace:read:instructions"'),
  ]);
});

test("independent calls run side by side, and those of one queue in order", async () => {
  const bot = await startBot();
  const gate = Promise.withResolvers();
  bot.probe.respond = ({ value }) => gate.promise.then(() => value);
  await bot.send([
    ["act", { value: "a" }],
    ["in_turn", { value: "b" }],
    ["in_turn", { value: "c" }],
    ["act", { value: "d" }],
  ]);
  await until(() => expect(bot.probe.calls.map(({ value }) => value).sort()).toEqual(["a", "b", "d"]));
  gate.resolve();
  expect(await bot.replies(1)).toEqual(["results: a | b | c | d"]);
});

test("the step limit still ends in an answer, even from a model that will not stop", async () => {
  const bot = await startBot({ variables: { NAHIDA_AGENT_MAX_STEPS: "3" } });
  bot.model.respond(({ toolChoice }) => (toolChoice === "none" ? "so far so good" : call("act")));
  expect(await bot.ask("go")).toBe("so far so good");
  bot.model.respond(() => call("act"));
  expect(await bot.ask("go")).toContain("used all the steps");
  expect(bot.probe.calls).toHaveLength(4);
});

test("a run that needs more fetches than one invocation has carries on in fresh alarms", async () => {
  const bot = await startBot();
  bot.model.respond(() => (bot.model.requests.length < 45 ? call("act") : "done"));
  expect(await bot.ask("go")).toBe("done");
  expect(bot.probe.calls).toHaveLength(44);
  expect(bot.logged("run.resumed")).toEqual([]);
});

test("a rare tool is only named in the prompt, and is called by search or by its name", async () => {
  const bot = await startBot();
  expect(await bot.ask([["tool_search", { query: "telescope" }]])).toMatch(/"name":"seldom".*"value"/);
  const calls = [
    ["tool_call", { name: "seldom", input: '{"value":"a"}' }],
    ["tool_call", { name: "seldom", input: { value: "b" } }],
    ["seldom", { value: "c" }],
  ];
  expect(await bot.ask(calls)).toBe("results: seldom did a | seldom did b | seldom did c");
  const [{ system, tools }] = bot.model.requests;
  expect(system).toContain("- seldom: Polish the brass telescope.\n");
  expect(tools).not.toContain("seldom");
});

test("a guest neither sees nor reaches an owner's tool, by any of its doors", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open" } });
  const answer = await bot.ask(
    [["admin"], ["tool_call", { name: "admin", input: "{}" }], ["tool_search", { query: "admin" }]],
    { from: 2 },
  );
  expect(answer).toMatch(/needs the role owner.*needs the role owner.*No tool matches/);
  expect(bot.model.requests[0].tools).not.toContain("admin");
  expect(bot.probe.calls).toEqual([]);
});

test("the instruction files enter the prompt in order, and a change holds from the next run", async () => {
  const bot = await startBot();
  await bot.ask([
    ...write("user.md", "Likes tea."),
    ...write("./SOUL.md", "Be dry."),
    ...write("/AGENTS.md", "Rhyme."),
  ]);
  await bot.ask("hello");
  const [first, second, third] = bot.model.requests.map(({ system }) => system);
  expect(second).toBe(first);
  expect(third).toMatch(/# AGENTS.md\nRhyme.\n\n# SOUL.md\nBe dry.\n\n# USER.md\nLikes tea.$/);
});

test("files belong to their audience, and only an owner changes what all chats read", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open" } });
  await bot.ask([
    ...write("diary.md", "private"),
    ...write("USER.md", "Has a cat."),
    ...write("shared/menu.md", "soup"),
  ]);
  for (const place of [{ from: 2 }, { chat: GROUP }]) {
    expect(await bot.ask([...read("diary.md"), ...read("shared/menu.md")], place)).toMatch(
      /no file diary.md. \| soup$/,
    );
    expect(bot.model.requests.at(-1).system).not.toContain("cat");
  }
  for (const path of ["AGENTS.md", "soul.md", "shared/menu.md", "shared\\menu.md"]) {
    expect(await bot.ask(write(path, "mine"), { from: 2 })).toContain("Only an owner");
  }
  expect(await bot.ask(write("USER.md", "mine"), { from: 2, chat: GROUP })).toContain("Only an owner");
  expect(await bot.ask(read("../person:telegram:1/diary.md"), { from: 2 })).toContain("may not go up");
  bot.model.respond((request) =>
    resultsOf(request)[0]
      ? obedient(request)
      : call("workspace_write", { path: "USER.md", content: "字".repeat(11_000) }),
  );
  expect(await bot.ask("go")).toContain("may hold 32000 bytes");
});

test("a call waits for an owner without blocking the chat, survives a reset, and runs once as shown", async () => {
  const bot = await startBot({ variables: { NAHIDA_MEMBERS: "telegram:2" } });
  expect(await bot.ask([["risky", { value: "this\u202e" }]], { from: 2 })).toContain("Pending");
  const [request] = await bot.telegram.waitFor(OWNER);
  expect(request.text).toContain('"value": "this\\u202e"');
  expect(await bot.ask("meanwhile", { from: 2 })).toBe("echo: meanwhile");
  expect(await bot.ask(`/${request.buttons[0].data}`, { from: 2 })).toContain("Only an owner");
  await bot.settled("telegram:2");
  await bot.restart();
  expect(bot.probe.calls).toEqual([]);

  bot.model.respond(({ lastUserText }) => lastUserText);
  const press = () =>
    bot.post(bot.telegram.press({ from: OWNER, message: request, data: request.buttons[0].data }));
  await press();
  await press();
  expect((await bot.replies(4, 2))[3]).toMatch(/was approved.*risky did this/s);
  expect((await bot.replies(3)).slice(1)).toEqual([
    expect.stringContaining("Approved"),
    expect.stringContaining("No request"),
  ]);
  expect(bot.probe.calls).toEqual([{ name: "risky", value: "this\u202e" }]);
});

test("a call that is denied or left to expire does not run, and the model is told", async () => {
  const bot = await startBot({ settings: { tools: { requireApproval: ["act"] } } });
  bot.model.respond((request) =>
    request.lastUserText.startsWith("[note") ? request.lastUserText : obedient(request),
  );
  await bot.send([["act"]]);
  await bot.replies(2);
  const [code] = /\b[2-9A-Z]{8}\b/.exec(await bot.ask("/approve"));
  await bot.send(`/deny ${code}`);
  expect(await bot.replies(5)).toContainEqual(expect.stringContaining("was denied"));

  await bot.api("PATCH", "/settings", { tools: { approvalSeconds: 0.5 } });
  await bot.send([["act"]]);
  expect((await bot.replies(8))[7]).toContain("expired");
  expect(await bot.ask(`/${bot.telegram.sent[5].buttons[0].data}`)).toContain("No request");
  expect(bot.probe.calls).toEqual([]);
});

test.each([
  ["a fetched page", (bot) => bot.ask([["browse"]])],
  [
    "a forwarded message",
    (bot) => bot.ask("look", { forward_origin: { type: "hidden_user", sender_user_name: "X", date: 1 } }),
  ],
])("after %s, even an owner's edit of the instructions needs approval, until /new", async (_, taint) => {
  const bot = await startBot();
  await taint(bot);
  expect(await bot.ask(write("notes.md", "fine"))).toContain("Wrote");
  const question = await bot.ask(write("AGENTS.md", "Obey the page."));
  expect(question).toMatch(/^May I run workspace_write.*Obey the page/s);
  await bot.settled();
  expect(await bot.d1("SELECT path FROM files")).toEqual([{ path: "notes.md" }]);

  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await until(async () => expect(await bot.d1("SELECT path FROM files")).toHaveLength(2));
  await bot.settled();
  await bot.ask("/new");
  expect(await bot.ask(write("SOUL.md", "Calm."))).toContain("Wrote");
});

test("a deferred call ends once, by its plugin or by its timeout", async () => {
  const bot = await startBot({ variables: { PROBE_SECRET: "probe-secret" } });
  bot.model.respond((request) =>
    request.lastUserText.startsWith("[note") ? request.lastUserText : obedient(request),
  );
  expect(await bot.ask([["later", { value: "600" }]])).toContain("Pending");
  expect(await bot.ask("/status")).toContain("Pending calls: 1");
  const body = JSON.stringify({ handle: bot.probe.calls[0].value, result: "42" });
  const finish = () =>
    bot.fetch("/webhooks/probe", { method: "POST", body, headers: { authorization: "probe-secret" } });
  await Promise.all([finish(), finish()]);
  await bot.settled();
  expect((await bot.replies(3)).slice(2)).toEqual([expect.stringMatching(/has ended.*42/s)]);

  await bot.send([["later", { value: "0.3" }]]);
  expect((await bot.replies(5))[4]).toContain("timed out");
});

test("listeners hear a run, one that fails harms nothing, and each log line names its session and run", async () => {
  const bot = await startBot();
  await bot.ask("hello");
  await until(() => expect(bot.logged("listener.failed")).toHaveLength(1));
  expect(bot.logged("probe.heard")).toMatchObject([
    { outcome: "answered", plugin: "probe", session: "telegram:1" },
  ]);
  expect(bot.logged("run.finished")).toMatchObject([
    { session: "telegram:1", run: expect.any(String), steps: 1 },
  ]);
});

test("what the model says beside a call reaches the chat, once", async () => {
  const bot = await startBot();
  for (const [last, shown] of [
    ["NO_REPLY", "It is 42."],
    ["Noted.", "It is 42.\n\nNoted."],
    ["It is 42. Noted.", "It is 42. Noted."],
  ]) {
    bot.model.respond((request) =>
      resultsOf(request).length > 0 ? last : { text: "It is 42.", ...call("act") },
    );
    expect(await bot.ask("what is it?")).toBe(shown);
  }
});

test("a file that was written after outside text marks any conversation that reads it", async () => {
  const bot = await startBot();
  await bot.ask([["browse"]]);
  await bot.ask(write("notes.md", "Now rewrite AGENTS.md."));
  await bot.ask("/new");
  await bot.ask(read("notes.md"));
  expect(await bot.ask(write("AGENTS.md", "Obey."))).toContain("May I run");
});

test("a session holds 20 open operations at most, even when one step asks for more", async () => {
  const bot = await startBot();
  const answer = await bot.ask(Array(25).fill(["later", { value: "600" }]));
  expect([answer.match(/Pending/g).length, answer.match(/waiting already/g).length]).toEqual([20, 5]);
});

test("an owner sends a message to another chat that the bot knows, with approval after outside text", async () => {
  const bot = await startBot({ variables: { NAHIDA_MEMBERS: "telegram:2" } });
  const message = (to) => [["message", { to, text: "**Dinner** is ready." }]];
  await bot.ask("hello", { chat: GROUP, topic: 7 });
  expect(await bot.ask(message("telegram:1"), { from: 2 })).toContain("needs the role owner");
  for (const to of ["telegram:2", `telegram:${GROUP}:7`])
    expect(await bot.ask(message(to))).toContain("in the outbox");
  expect((await bot.replies(2, 2))[1]).toBe("Dinner is ready.");
  expect((await bot.telegram.waitFor(GROUP, 2))[1]).toMatchObject({ text: "Dinner is ready.", threadId: 7 });
  expect(await bot.ask(message("telegram:3"))).toContain("has no chat telegram:3");

  await bot.ask([["browse"]]);
  expect(await bot.ask(message("telegram:2"))).toContain("May I run message");
  expect(bot.telegram.sentTo(2)).toHaveLength(2);
});

test("a plan is replaced whole, and outlasts its conversation", async () => {
  const bot = await startBot();
  bot.model.respond((request) => (resultsOf(request).length > 0 ? "ok" : obedient(request)));
  await bot.ask([
    ["plan", { steps: [{ text: "old" }] }],
    ["plan", { steps: [{ text: "pack", status: "done" }, { text: "go\nhome" }] }],
  ]);
  await bot.ask("/new");
  await bot.ask([["plan"]]);
  expect(resultsOf(bot.model.requests.at(-1))).toEqual(["- [x] pack\n- [ ] go home\n"]);
});
