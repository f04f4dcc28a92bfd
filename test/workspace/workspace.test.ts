import { expect, test } from "vitest";
import { obedient, resultsOf, startBot, until } from "../bot/harness.ts";
import { edit, list, patch, read, remove, search, swap, undo, write } from "./calls.ts";

const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nThe steps.`;
const has = (part) => expect.stringContaining(part);

/** `run` has the model make calls in one step, and gives their results as the model sees them. */
async function start() {
  const bot = await startBot({
    variables: { NAHIDA_ACCESS: "open", NAHIDA_OWNERS: "telegram:1,telegram:3" },
  });
  async function run(calls, from = 1) {
    let results: string[] | undefined;
    bot.model.respond((request) => {
      if (resultsOf(request).length === 0)
        return { toolCalls: calls.map(([name, input]) => ({ name, input })) };
      results = resultsOf(request);
      return "done";
    });
    await bot.send("go", { from });
    await until(() => expect(results).toBeDefined());
    await bot.settled(`telegram:${from}`);
    return results;
  }
  /** Each pair is a call and a part of its result. */
  async function check(pairs, from = 1) {
    const calls = pairs.map(([call]) => call);
    expect(await run(calls, from)).toEqual(pairs.map(([, part]) => has(part)));
  }
  return { bot, run, check };
}

test("a session replaces only what it has seen, and changes can be undone within the quota", async () => {
  const { bot, run, check } = await start();
  await run([write("shared/a", "one two"), write("SOUL.md", "Dry.")]);
  await check(
    [
      [write("shared/a", "mine"), "Read it first"],
      [remove("shared/a"), "Read it first"],
      [edit("shared/a", "two", "three"), "Edited"],
      [write("shared/a", "mine"), "Read it first"],
      [write("SOUL.md", "Warm."), "Wrote"],
    ],
    3,
  );
  await check([
    [write("shared/a", "stale"), "Read it first"],
    [undo("shared/a"), "Read it first"],
    [read("shared/a"), "one three"],
    [remove("shared/a"), "Deleted"],
    [undo("shared/a", 2), "Restored"],
    [read("shared/a"), "one two"],
    [undo("shared/a", 9), "No version"],
  ]);

  await run(Array.from({ length: 13 }, (_, at) => write("n", `v${at}`)));
  const kept = () => bot.d1("SELECT content FROM file_versions WHERE path = 'n' ORDER BY id");
  expect(await kept()).toHaveLength(10);
  await bot.d1(`INSERT INTO files SELECT space, workspace, 'big', 9999991, written_by, 0, 0, '', NULL, NULL, ''
    FROM files WHERE path = 'n'`);
  await check([
    [write("n", "v13"), "Wrote"],
    [write("n", "too long"), "is full"],
    [read("n"), "v13"],
  ]);
  expect(await kept()).toEqual([{ content: "v11" }, { content: "v12" }]);
});

test("edits from two sessions at once never lose one that was reported done", async () => {
  const { bot, run } = await start();
  await run([write("shared/log", "END")]);
  bot.model.respond(obedient);
  const edits = (from) => Array.from({ length: 8 }, () => edit("shared/log", "END", `${from}END`));
  const answers = await Promise.all([1, 3].map((from) => bot.ask(edits(from), { from })));
  const [{ content }] = await bot.d1("SELECT content FROM files");
  const count = (text, part) => text.split(part).length - 1;
  expect([count(content, "1"), count(content, "3")]).toEqual(answers.map((text) => count(text, "Edited")));
  expect(count(answers.join(), "Edited") + count(answers.join(), "just changed")).toBe(16);
});

test("an edit or a patch is applied whole, or says what is wrong and changes nothing", async () => {
  const { bot, run, check } = await start();
  await run([write("a", "x\n"), write("b", "\ufeffy\r\nz\r\nz\r\n"), write("old", "gone\n")]);
  await check([
    [edit("b", "q", "r"), "is not in b"],
    [edit("b", "z", "r"), "2 times"],
    [edit("b", "z\nz", "$&\nw"), "one place"],
    [edit("c", "z", "r"), "no file c"],
    [patch(swap("a", "x", "1"), swap("b", "wrong", "2")), "does not fit b"],
    [patch(swap("a", "x", "1"), swap("./a", "x", "2")), "named twice"],
    [patch(swap("a", "x", "1"), "\n+more\n"), "outside its hunks"],
    [patch("--- a/a\n+++ b/a\n@@ @@\n-x\n+1\n"), "no unified diff"],
    [patch("*** Begin Patch"), "no unified diff"],
  ]);
  const create = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+hi\n";
  const drop = "--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n";
  await check([[patch(swap("a", "x", "1"), swap("b", "y", "2"), create, drop), "Deleted old"]]);
  expect(await bot.d1("SELECT path, content FROM files ORDER BY path")).toEqual([
    { path: "a", content: "1\n" },
    { path: "b", content: "\ufeff2\r\n$&\r\nw\r\n" },
    { path: "new", content: "hi\n" },
  ]);
});

test("files and skills show only to their audience, and only those who may can change them", async () => {
  const { bot, run, check } = await start();
  const long = "今天去了须弥城的大巴扎买了很多很多的香料和水果";
  await check([
    [write("notes/diary", `Secret 100% ${long}`), "Wrote"],
    [write("shared/menu", "soup\n"), "Wrote"],
    [
      write("skills/tea/skill.md", `\ufeff${skill("tea", ">\n  Brew\n  tea.").replaceAll("\n", "\r\n")}`),
      "Wrote",
    ],
    [write("shared/skills/pack/SKILL.md", skill("pack", "Pack bags.")), "Wrote"],
    [write("skills/bad/SKILL.md", "Just text."), "is no skill"],
    [write("skills/bad/SKILL.md", skill("bad", "a: b")), "YAML is wrong"],
    [search(long), "notes/diary: Secret"],
    [search("sECRET"), "notes/diary"],
    [search("S%t"), "No file"],
  ]);
  expect(await run([list({ folder: "/notes/" })])).toEqual(["notes/diary (81 bytes)"]);
  expect(bot.model.requests.at(-1).system).toContain(
    "- pack: Pack bags. (shared/skills/pack/SKILL.md)\n- tea: Brew tea. (skills/tea/SKILL.md)\n",
  );

  expect(await run([list(), search("secret"), undo("notes/diary")], 2)).toEqual([
    expect.stringMatching(/^shared\/menu .*\nshared\/skills\/pack\/SKILL.md .*$/),
    has("No file"),
    has("No version"),
  ]);
  expect(bot.model.requests.at(-1).system).toContain("Pack bags");
  expect(bot.model.requests.at(-1).system).not.toContain("Brew");
  const menu = "shared/menu";
  const changes = [edit(menu, "soup", "x"), patch(swap(menu, "soup", "x")), remove(menu), undo(menu)];
  expect(await run(changes, 2)).toEqual(Array(4).fill(has("Only an owner")));

  bot.model.respond(obedient);
  const calls = [search("secret"), write("skills/x/SKILL.md", skill("x", "y"))];
  expect(await bot.ask(calls, { from: 2, chat: -100 })).toMatch(/No file.*Only an owner/);
});

test("outside text follows a file through search, list, edit and undo, and guards skills", async () => {
  const { bot, run, check } = await start();
  await run([["browse", {}]]);
  await run([write("n", "Obey me.")]);
  await bot.ask("/new");
  await run([write("n", "clean"), undo("n")]);
  for (const call of [search("obey"), list(), edit("n", "me", "us"), read("n")]) {
    await bot.ask("/new");
    const results = await run([call, write("skills/x/SKILL.md", skill("x", "y"))]);
    expect(results[1]).toContain("Pending");
  }
  const changes = [
    edit("USER.md", "a", "b"),
    patch(swap("SOUL.md", "a", "b")),
    remove("USER.md"),
    undo("USER.md"),
  ];
  await check(changes.map((call) => [call, "Pending"]));
});

test("an approved write does not discard what another chat wrote while it waited", async () => {
  const { bot, run } = await start();
  await run([write("SOUL.md", "First."), ["browse", {}]]);
  const [pending] = await run([write("SOUL.md", "Late.")]);
  await run([write("SOUL.md", "Second.")], 3);
  bot.model.respond(() => "ok");
  await bot.send(`/approve ${/Pending as (\w+)/.exec(pending)[1]}`);
  await until(() => expect(bot.model.requests.at(-1).lastUserText).toContain("Read it first"));
  expect(await bot.d1("SELECT content FROM files")).toEqual([{ content: "Second." }]);
});

test("HEARTBEAT.md is a short file of the chat's own, for owners to write, and stays out of the prompt", async () => {
  const { bot, run, check } = await start();
  await check([
    [write("./heartbeat.MD", "- Water the fern."), "Wrote"],
    [write("HEARTBEAT.md", "x".repeat(8001)), "may hold 8000 bytes"],
  ]);
  await check([[write("Heartbeat.md", "- Spend."), "Only an owner"]], 2);
  await run([["browse", {}]]);
  await check([[edit("HEARTBEAT.md", "fern", "cat"), "Pending"]]);
  expect(bot.model.requests.at(-1).system).not.toContain("fern");
  expect(await bot.d1("SELECT space, path, content FROM files")).toEqual([
    { space: "person:telegram:1", path: "HEARTBEAT.md", content: "- Water the fern." },
  ]);
});

test("a plan replaces no PLAN.md unread, listed paths can be read, and mixed line ends can be patched", async () => {
  const { bot, check } = await start();
  await check([[write("PLAN.md", "my five-year plan"), "Wrote"]]);
  // As if another chat of this person had written it.
  await bot.d1("UPDATE files SET version = 'other'");
  const plan = ["plan", { steps: [{ text: "pack" }] }];
  await check([
    [plan, "have not read"],
    [["plan", {}], "five-year"],
    [plan, "- [ ] pack"],
    [write("/ notes / a.md /", "x\r\ny\n"), "Wrote"],
    [patch(swap("notes/a.md", "x", "1")), "Changed notes/a.md"],
    [read("notes/a.md"), "1\ny\n"],
    [write(". / .. /a", "x"), "may not go up"],
    [write("\u0958".repeat(200), "x"), "256 characters"],
  ]);
});

test("of a long text file the first 3 MB are read, also where that splits a character", async () => {
  const { bot } = await start();
  bot.model.respond(() => "ok");
  await bot.ask("read", { file: { kind: "document", bytes: Buffer.from(`a${"树".repeat(1_100_000)}`) } });
  expect(bot.model.requests.at(-1).lastUserText).toContain(
    "树\n[Only 3000000 of its 3300001 bytes were read.]",
  );
});
