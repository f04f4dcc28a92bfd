import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { PNG } from "../providers/harness.ts";
import { startWorkBot } from "../work/harness.ts";

const ANN = { id: 7007, first_name: "Annabel" };
const LINKED = 7008;
const GROUP = { chat: -100 };

/** Every row of every table, as one text. */
async function dump(query) {
  const tables = await query(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB '__mini*'",
  );
  const rows = await Promise.all(tables.map(({ name }) => query(`SELECT * FROM "${name}"`)));
  return JSON.stringify(rows, (_, value) =>
    Array.isArray(value) && typeof value[0] === "number" ? String.fromCharCode(...value) : value,
  );
}

test("a person has everything of theirs erased, on every account and in groups, and nobody else's", {
  timeout: 60_000,
}, async () => {
  const bot = await startWorkBot({ bucket: true, child: () => "fine" });
  const everything = async () => {
    const sessions = ["7007", "7007/1", "7008", "-100"].map((id) =>
      dump((query) => bot.sql(`telegram:${id}`, query)),
    );
    return [await dump(bot.d1), ...(await Promise.all(sessions))].join("\n");
  };
  await bot.ask("/role 7007 member");
  await bot.ask("/group enable", GROUP);
  const [link] = /\/link \S+/.exec(await bot.ask("/link", { from: ANN }));
  await bot.ask(link, { from: LINKED });
  await bot.ask("zebra on the other account", { from: LINKED, photo: Buffer.from(PNG, "base64") });
  const calls = [
    ["memory_write", { text: "zebra fact" }],
    ["workspace_write", { path: "zebra.md", content: "zebra file" }],
    ["cron_create", { when: "in 1h", text: "zebra job" }],
    ["agent_spawn", { task: "zebra task" }],
    ["agent_yield"],
  ];
  await bot.send(calls, { from: ANN });
  await bot.said("heard", ANN.id);
  await bot.ask([["memory_write", { text: "giraffe fact" }]]);

  bot.model.respond(() => "noted");
  await bot.post(bot.telegram.message({ from: ANN, ...GROUP, text: "zebra aside" }));
  await bot.post(bot.telegram.message({ from: 3, ...GROUP, text: "giraffe aside" }));
  await bot.ask("zebra question", { from: ANN, ...GROUP, photo: Buffer.from(PNG, "base64") });
  await bot.ask("/cron add in 1h | zebra in the group", { from: ANN, ...GROUP });
  await bot.ask("giraffe question", { from: 3, ...GROUP });
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM usage WHERE person = 'telegram:7007'")).toHaveLength(4),
  );
  expect((await everything()).match(/zebra \w+/g)).toEqual(
    expect.arrayContaining(
      ["fact", "file", "job", "task", "aside", "question", "on", "in"].map((what) => `zebra ${what}`),
    ),
  );

  expect(await bot.ask("/erase", { from: ANN })).toContain("/erase confirm");
  expect(await bot.ask("/erase 3 confirm", { from: ANN })).toContain("Only an owner");
  expect(await bot.ask("/erase", { from: ANN, ...GROUP })).toContain("private chat only");
  expect(await bot.ask("/erase confirm", { from: ANN })).toContain("It is erased");
  await until(async () => expect((await everything()).match(/.{0,80}(zebra|Annabel).{0,30}/g)).toBeNull());
  expect((await everything()).match(/giraffe \w+/g)).toEqual(
    expect.arrayContaining(["giraffe fact", "giraffe aside", "giraffe question"]),
  );
  expect((await (await bot.runtime.miniflare.getR2Bucket("BLOBS")).list()).objects).toEqual([]);
  expect(await bot.ask("and now?", { from: 3, ...GROUP })).toBe("noted");
  expect(bot.model.requests.at(-1).messages[0].text).toMatch(/A message was erased here.*giraffe aside/s);

  // Today's usage stays, so that erasing resets no cap.
  const total = () =>
    bot.d1("SELECT total(counted) AS counted FROM usage WHERE person IN ('', 'telegram:7007')");
  const before = await total();
  expect(before[0].counted).toBeGreaterThan(0);
  await bot.d1("UPDATE usage SET day = '2020-01-01'");
  await bot.d1("UPDATE erasures SET ends_at = ?", Date.now());
  await bot.runtime.triggerCron();
  await until(async () => expect(await bot.d1("SELECT 1 FROM erasures")).toEqual([]));
  expect(await total()).toEqual(before);
  const left = await Promise.all(
    ["usage", "erasures", "sessions", "people", "links", "tasks", "files"].map((table) =>
      bot.d1(`SELECT * FROM ${table}`),
    ),
  );
  expect(JSON.stringify(left)).not.toMatch(/telegram:700[78]/);
  expect(await bot.ask("hello again", { from: ANN })).toContain("pairing code");
});

test("erasing lifts no ban and leaves no bot without an owner, by command or API", async () => {
  const bot = await startWorkBot();
  await bot.ask("/role 5 owner");
  await bot.ask("/ban 6");
  expect(await bot.api("DELETE", "/people/telegram:6")).toMatchObject({ status: 200 });
  expect(await bot.api("DELETE", "/people/nobody")).toMatchObject({ status: 400 });
  await bot.ask("/erase confirm", { from: 5 });
  expect(await bot.d1("SELECT identity, role FROM people ORDER BY identity")).toEqual([
    { identity: "telegram:5", role: "owner" },
    { identity: "telegram:6", role: "banned" },
  ]);
  expect(await bot.ask("back", { from: 5 })).toBe("echo: back");
});

const erased = (bot) =>
  until(async () => expect(await bot.d1("SELECT 1 FROM erasures WHERE cursor IS NOT NULL")).toEqual([]));

test("erasing takes a person's facts and waiting calls from a group, and leaves others' files and work", {
  timeout: 60_000,
}, async () => {
  const gate = Promise.withResolvers();
  const bot = await startWorkBot({ child: () => gate.promise, variables: { NAHIDA_ACCESS: "open" } });
  const group = (query) => bot.sql("telegram:-100", query);
  await bot.api("PATCH", "/settings", { tools: { requireApproval: ["plan"] } });
  await bot.ask("hello", { from: ANN });
  await bot.ask("/memory add Giraffes are tall", { from: 3, ...GROUP });
  await bot.ask("/memory add Giraffes are tall", { from: ANN, ...GROUP });
  await bot.ask("/memory add Zebra stripes are in fashion", { from: ANN, ...GROUP });
  await bot.ask("what of stripes?", {
    from: 3,
    ...GROUP,
    file: { kind: "document", bytes: Buffer.from("giraffe") },
  });
  const [{ key }] = await group("SELECT key FROM blobs");
  await bot.ask(`is kept as ${key}.`, { from: ANN, ...GROUP });
  await bot.send([["plan", { steps: [{ text: "okapi" }] }]], { from: ANN, ...GROUP });
  await bot.said("Pending", GROUP.chat);
  await bot.send([["agent_spawn", { task: "giraffe task" }]], { from: 2, ...GROUP });
  await bot.statuses(["running"]);
  await bot.settled("telegram:-100");
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM sessions WHERE kind = 'group'")).toHaveLength(1),
  );
  expect(await dump(group)).toContain("Zebra stripes");
  expect(await group("SELECT code FROM operations")).toHaveLength(1);

  await bot.ask("/erase confirm", { from: ANN });
  await erased(bot);
  await bot.runtime.triggerCron();
  expect(await bot.d1("SELECT text FROM facts")).toEqual([{ text: "Giraffes are tall" }]);
  expect((await dump(group)).match(/Zebra stripes/g)).toBeNull();
  expect(await group("SELECT code FROM operations")).toEqual([]);
  expect(await group("SELECT key FROM blobs")).toEqual([{ key }]);
  gate.resolve("giraffe result");
  await bot.said("giraffe result", GROUP.chat);
});

test("a second erasure on one day is done at once, with accounts linked since, and a run brings no summary back", {
  timeout: 60_000,
}, async () => {
  const bot = await startWorkBot({ variables: { NAHIDA_ACCESS: "open" } });
  const group = (query) => bot.sql("telegram:-100", query);
  await bot.ask("/erase confirm", { from: ANN });
  await erased(bot);
  const [link] = /\/link \S+/.exec(await bot.ask("/link", { from: ANN }));
  await bot.ask(link, { from: LINKED });
  bot.model.respond(() => "noted");
  await bot.ask("zebra once", { from: ANN, ...GROUP });
  bot.model.respond(() => "zebra summary");
  await bot.ask("/compact", GROUP);
  bot.model.respond(() => "noted");
  await bot.ask("zebra linked", { from: LINKED, ...GROUP });
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM sessions WHERE kind = 'group'")).toHaveLength(1),
  );
  expect(await dump(group)).toContain("zebra summary");

  const gate = Promise.withResolvers();
  bot.model.respond(() => gate.promise);
  await bot.send("giraffe", { from: 3, ...GROUP });
  await until(() => expect(bot.model.requests.at(-1).lastUserText).toContain("giraffe"));
  await bot.ask("/erase confirm", { from: ANN });
  await erased(bot);
  gate.resolve("slow");
  await bot.said("slow", GROUP.chat);
  expect((await dump(group)).match(/zebra \w+/g)).toBeNull();
});

test("erasing reaches the oldest of many topics, and a fourth request in a day is met at its end", {
  timeout: 60_000,
}, async () => {
  const bot = await startWorkBot({ variables: { NAHIDA_ACCESS: "open" } });
  const said = async (id) => (await bot.sql(id, "SELECT 1 FROM history WHERE instr(entry, 'zebra')")).length;
  bot.model.respond(() => "noted");
  await bot.ask("zebra", { from: ANN, topic: 5 });
  await bot.ask("zebra", { from: ANN, ...GROUP });
  await until(async () => expect(await bot.d1("SELECT 1 FROM sessions")).toHaveLength(2));
  await bot.d1(`WITH RECURSIVE topic(n) AS (SELECT 100 UNION SELECT n + 1 FROM topic WHERE n < 200)
    INSERT INTO sessions (id, kind, name, active_at, due_at) SELECT 'telegram:7007:' || n, 'private', '', 9e12, NULL FROM topic`);
  await bot.d1(`INSERT INTO erasures VALUES ('telegram:7007', '["telegram:7007"]', NULL, 3, 9e12)`);

  await bot.api("DELETE", "/people/telegram:7007");
  expect(await said("telegram:7007:5")).toBe(0);
  expect(await said("telegram:-100")).toBe(1);
  await bot.d1("UPDATE erasures SET ends_at = 1");
  await bot.runtime.triggerCron();
  await until(async () => expect(await bot.d1("SELECT 1 FROM erasures")).toEqual([]));
  expect(await said("telegram:-100")).toBe(0);
});
