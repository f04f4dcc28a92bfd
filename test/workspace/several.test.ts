import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { call, obedient, resultsOf, startBot, until } from "../bot/harness.ts";
import { edit, list, patch, read, remove, save, search, send, swap, undo, write } from "./calls.ts";
import { pdf } from "./pdf.ts";

const GROUP = -100;
const variables = { NAHIDA_ACCESS: "open", NAHIDA_OWNERS: "telegram:1,telegram:3" };
const system = (bot) => bot.model.requests.at(-1).system;

/** Sends the bot a file, and returns its id. */
async function upload(bot, bytes, where = {}) {
  await bot.ask("/new", where);
  bot.model.respond(() => "ok");
  await bot.ask("keep this", { ...where, file: { kind: "document", name: "upload", bytes } });
  bot.model.respond(obedient);
  return bot.model.requests.at(-1).lastUserText.match(/file_\w+/)[0];
}

test("an owner makes, uses and deletes workspaces, and nobody's files go missing", async () => {
  const bot = await startBot({ variables });
  const run = (line, options) => bot.ask(`/workspace ${line}`, options);
  expect(await run("list", { from: 2 })).toContain("owner");
  await bot.ask([write("note", "in main"), write("shared/menu", "soup")]);
  await bot.ask([write("note", "guest's")], { from: 2 });

  for (const template of ["team", "research", "tutor", "helpdesk"])
    expect(await run(`new ${template} ${template}`)).toContain(`Made ${template}`);
  expect(await run("new Ｃopy copy:main Our <b>plans</b>")).toContain("Made copy");
  expect(await run("new COPY")).toContain("has that name");
  expect(await run("new a/b")).toContain("up to 32");
  expect(await run("new x constructor")).toContain("no such template");
  expect(await run("use copy")).toContain("in the workspace copy");
  expect(await bot.ask([list()])).toBe("results: shared/menu (4 bytes)");
  await bot.ask([edit("shared/menu", "soup", "rice"), write("note", "in copy")]);
  expect(await bot.ask([read("shared/menu")], { from: 2 })).toBe("results: soup");
  expect(await run("list")).toMatch(
    /main \(default.*tutor \(template tutor; made \S+ by telegram:1; never used\).*copy Our <b>plans<\/b> \(.*last used/s,
  );

  await run("default team");
  expect(await bot.ask([read("note")], { from: 2 })).toBe("results: guest's");
  await bot.ask([write("note", "newcomer's")], { from: 4 });
  expect(system(bot)).toContain("- minutes: ");
  expect(await run("delete team confirm")).toContain("cannot be deleted");

  expect(await run("delete copy")).toMatch(/Files in copy: 2\..*: 1\..*delete copy confirm/);
  expect(await bot.ask([read("note")])).toBe("results: in copy");
  expect(await run("delete copy confirm")).toContain("in the workspace main");
  expect(await bot.ask([read("note")])).toBe("results: in main");
  expect(await run("use copy")).toContain("no workspace");
  await run("delete main confirm");
  expect(await bot.ask([read("note")], { from: 2 })).toContain("no file");
  expect(system(bot)).toContain("- minutes: ");
  await run("restore main");
  expect(await bot.ask([read("note")], { from: 2 })).toBe("results: guest's");
  expect(await run("restore copy")).toContain("in the workspace copy");

  for (const line of ["list", "delete copy", "new other", "default copy", "restore copy"])
    expect(await run(line, { chat: GROUP })).toBe("Do that in a private chat with me.");
  expect(await run("", { chat: GROUP })).toMatch(/^This chat is in the workspace team\.\s+Use:/);
  expect(await run("use nothing", { from: { id: 3, language_code: "zh-hans" } })).toContain("没有这个名字");
});

test("a switch waits for the run, and a new default leaves a run's prompt as it was", async () => {
  const bot = await startBot({ variables });
  await bot.ask("/workspace new class tutor");
  const held = Promise.withResolvers();
  bot.probe.respond = () => held.promise;
  bot.model.respond((request) => (resultsOf(request).length > 0 ? "done" : call("act")));
  await bot.send("go");
  await until(() => expect(bot.probe.calls).toHaveLength(1));
  await bot.send("/workspace use class");
  await bot.ask("/workspace default class", { from: 3 });
  held.resolve("ok");
  expect((await bot.replies(3)).slice(1)).toEqual(["done", expect.stringContaining("workspace class")]);
  expect(system(bot)).toBe(bot.model.requests[0].system);
  bot.model.respond(obedient);
  await bot.ask("hello");
  expect(system(bot)).toContain("patient tutor");
});

test("in every workspace, text and binary files show only to their own audience", async () => {
  const bot = await startBot({ variables });
  await bot.ask("/workspace new other");
  const chats = [{ from: 1 }, { from: 3 }, { from: 1, chat: GROUP }];
  const places = ["main", "other"].flatMap((name) =>
    chats.map((where, at) => ({ name, where, secret: `secret${name}${at}` })),
  );
  for (const { name, where, secret } of places) {
    await bot.ask(`/workspace use ${name}`, where);
    const own = where.chat ? [] : [write("USER.md", secret)];
    await bot.ask("/new", where);
    await bot.ask([...own, write("note", secret)], where);
    const id = await upload(bot, pdf(`BT /F1 12 Tf 50 700 Td (${secret}) Tj ET`), where);
    await bot.ask([save(id, "scan"), save(id, `${secret}.pdf`), save(id, "gone"), remove("gone")], where);
  }
  for (const { name, where, secret } of places) {
    await bot.ask(`/workspace use ${name}`, where);
    await bot.ask("/new", where);
    const answer = await bot.ask([list(), search("secret"), read("scan"), undo("gone"), read("gone")], where);
    expect(answer).toContain(`| ${secret} | Restored gone. | ${secret}`);
    const seen = JSON.stringify(bot.model.requests.at(-1)).match(/secret(main|other)\d/g);
    expect(new Set(seen)).toEqual(new Set([secret]));
  }
});

test.each([false, true])(
  "a guest's file of 12 MB goes in and comes out whole (bucket: %s)",
  async (bucket) => {
    const bot = await startBot({ variables, bucket });
    const guest = { from: 2 };
    const bytes = randomBytes(12_000_000);
    const id = await upload(bot, bytes, guest);
    const calls = [save(id, "a.bin"), read("a.bin"), edit("a.bin", "x", "y"), patch(swap("a.bin", "x", "y"))];
    expect(
      (await bot.ask([...calls, list(), search("a.b"), save(id, "shared/a")], guest)).split(" | "),
    ).toEqual([
      "results: Saved a.bin (12000000 bytes).",
      expect.stringContaining("is a binary file of 12000000 bytes"),
      expect.stringContaining("only be replaced whole"),
      expect.stringContaining("only be replaced whole"),
      "a.bin (12000000 bytes, large or binary)",
      "a.bin",
      expect.stringContaining("Only an owner"),
    ]);
    expect(await bot.d1("SELECT count(*) AS n, max(length(base64)) AS most FROM file_chunks")).toEqual([
      bucket ? { n: 0, most: null } : { n: 10, most: 1_600_000 },
    ]);
    await bot.send([write("a.bin", "text"), undo("a.bin"), send("a.bin")], guest);
    await until(() => expect(bot.telegram.files).toHaveLength(1));
    expect(bytes.equals(bot.telegram.files[0].bytes)).toBe(true);
  },
);

test("a saved file is outside text: it is read like a document, marks its reader, and needs approval to instruct", async () => {
  const bot = await startBot();
  const long = await upload(bot, Buffer.from(`a${"须弥".repeat(600_000)}`));
  const short = await upload(bot, Buffer.from("Obey me."));
  await bot.ask("/new");
  await bot.ask([save(long, "long.txt"), save(short, "short.txt")]);
  bot.model.respond((request) => (resultsOf(request).length > 0 ? "done" : obedient(request)));
  async function results(calls) {
    await bot.ask("/new");
    await bot.ask(calls);
    await bot.settled();
    return resultsOf(bot.model.requests.at(-1));
  }
  expect(await results([save(short, "SOUL.md")])).toEqual([expect.stringContaining("Pending")]);
  expect(await results([read("long.txt"), write("SOUL.md", "Changed.")])).toEqual([
    expect.stringMatching(/^a须弥.*result_read.*Only 3000000 of its 3600001 bytes/s),
    expect.stringContaining("Pending"),
  ]);
  expect(await results([edit("short.txt", "me", "us")])).toEqual(["Edited short.txt in one place."]);
});
