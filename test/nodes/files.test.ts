import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machineFor, scratchFolder, startNode, startNodeBot } from "./harness.ts";

test("an owner lists, reads and copies a node's files, to and from the workspace and the chat", async () => {
  const bot = await startNodeBot({ variables: { NAHIDA_MEMBERS: "telegram:3" } });
  const files = (input, options) => bot.ask([["node_files", { node: "desk", ...input }]], options);
  await startNode(bot, { name: "bare" });
  expect(await files({ action: "list", node: "bare" })).toContain("files: { roots: { notes: ~/notes } }");

  const root = scratchFolder();
  const noise = randomBytes(3_000_000);
  writeFileSync(join(root, "noise.bin"), noise);
  writeFileSync(join(root, "todo.txt"), "浇花 water the plants");
  writeFileSync(join(root, "empty"), "");
  writeFileSync(join(root, "huge"), Buffer.alloc(10_000_001));
  const machine = await machineFor(bot);
  mkdirSync(machine.home);
  writeFileSync(
    join(machine.home, "node.yaml"),
    `files: { roots: { notes: ${root} }, policy: { trust: [list, read, [write, notes, inbox]] } }`,
  );
  await machine
    .launch(["run", "--url", bot.runtime.url, "--pair", await bot.pairingCode("desk")])
    .connected();

  expect(await files({ action: "list" })).toContain("The roots are: notes.");
  expect(await files({ action: "list", path: "notes" })).toContain('"noise.bin": 3000000 bytes');
  expect(await files({ action: "read", path: "notes/todo.txt" })).toContain("浇花 water the plants");
  expect(await files({ action: "read", path: "notes/empty" })).toContain("is empty");
  expect(await files({ action: "get", path: "notes/huge" })).toContain("limit of 10000000 bytes");
  expect(await files({ action: "list" }, { from: 3 })).toContain("needs the role owner");

  expect(await files({ action: "get", path: "notes/noise.bin", workspacePath: "n.bin" })).toContain("Saved");
  expect(await files({ action: "put", path: "notes/inbox/n.bin", workspacePath: "n.bin" })).toContain(
    "Wrote",
  );
  expect(readFileSync(join(root, "inbox/n.bin")).equals(noise)).toBe(true);

  await files({ action: "get", path: "notes/todo.txt" });
  const [, fileId] = /Its id is (\S+)\./.exec(await bot.said(/todo.txt was sent/));
  const question = await files({ action: "put", path: "notes/copy.txt", fileId });
  expect([question, existsSync(join(root, "copy.txt"))]).toEqual([expect.stringMatching(/^May I/), false]);
  await bot.settled();
  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await bot.said(/was approved.*Wrote/s);
  expect(readFileSync(join(root, "copy.txt"), "utf8")).toBe("浇花 water the plants");

  await bot.afresh();
  expect(await files({ action: "get", path: "notes/todo.txt", workspacePath: "AGENTS.md" })).toMatch(
    /^May I/,
  );
});
