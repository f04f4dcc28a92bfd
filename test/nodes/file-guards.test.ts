import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { files } from "../../src/node/capabilities/files.ts";
import { faultOf, namesOf } from "../../src/node/files/paths.ts";
import { decide } from "../../src/node/policy.ts";
import { readOffers } from "../../src/node/settings.ts";
import { scratchFolder } from "./harness.ts";

/** The root `r`, with the node's own folder inside it and a secret beside it. */
function machine(more = "") {
  const base = scratchFolder();
  const at = (path) => join(base, path);
  for (const folder of ["root/home/work", "root/sub", "outside"])
    fs.mkdirSync(at(folder), { recursive: true });
  fs.writeFileSync(at("outside/a.txt"), "SECRET");
  fs.writeFileSync(at("root/sub/a.txt"), "plain");
  fs.writeFileSync(at("root/home/credentials.json"), "SECRET");
  fs.writeFileSync(
    at("root/linked.yaml"),
    `files: { roots: { r: ${at("root")}, w: ${at("root/home/work")} }, ${more} }`,
  );
  fs.symlinkSync(at("root/linked.yaml"), at("root/home/node.yaml"));
  const home = at("root/home");
  const { settings, policy } = readOffers(home, [files]).get("files");
  async function call(input, body) {
    const outcome = await files.run(files.input.parse(input), {
      settings,
      home,
      body,
      signal: new AbortController().signal,
    });
    return outcome.body ? new Response(outcome.body).text() : outcome.text;
  }
  const said = (work) => work.catch((error) => `Error: ${error.message}`);
  return {
    base,
    at,
    policy,
    text: (path) => fs.readFileSync(at(path), "utf8"),
    list: (path, offset) => said(call({ action: "list", path, offset })),
    read: (path) => said(call({ action: "read", path })),
    write: (path, body = "new", overwrite = true) =>
      said(call({ action: "write", path, overwrite }, new Response(body).body)),
  };
}

test("links, special files and the node's own files are neither read nor written", async () => {
  const { at, read, write, list, text } = machine();
  const links = {
    out: "outside",
    in: "root/sub",
    "out.txt": "outside/a.txt",
    "in.txt": "root/sub/a.txt",
    "sub/gone": "outside/gone",
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(at(target), at(`root/${name}`));
  fs.linkSync(at("outside/a.txt"), at("root/hard"));
  execFileSync("mkfifo", [at("root/fifo")]);
  const server = createServer();
  await once(server.listen(at("root/socket")), "listening");
  onTestFinished(() => void server.close());

  for (const [cause, paths] of Object.entries({
    "symbolic link": ["r/out/a.txt", "r/in/a.txt", "r/out.txt", "r/in.txt", "r/sub/gone", "r/sub/gone/x"],
    "hard link": ["r/hard"],
    "a pipe or a socket": ["r/fifo", "r/socket"],
    "is not a folder": ["r/fifo/x"],
    "is a folder": ["r", "r/sub"],
    "the node itself": ["r/home/credentials.json", "r/home/new", "r/linked.yaml", "w/x"],
    "name of a root": [at("outside/a.txt"), "constructor/x", ""],
    "go up": ["r/../outside/a.txt", "r/．．/x", "r/‥／x"],
    invisible: ["r/a\0.txt", "r/\u202etxt.exe", "r/.\u200d./x", "r/\ud800"],
    backslash: ["r/..\\outside"],
    "at most": [`r/${"名".repeat(86)}`, "r/".repeat(65)],
  })) {
    for (const path of paths) {
      expect(await read(path), path).toContain(cause);
      expect(await write(path), path).toContain(cause);
    }
  }
  expect(await read("r/%2e%2e/outside/a.txt")).toContain("no folder %2e%2e");
  expect(await list("r/out")).toContain("symbolic link");
  expect(await list("r/home")).toContain("the node itself");
  expect(await list("r")).not.toMatch(/home|linked/);
  expect([fs.readdirSync(at("outside")), text("outside/a.txt")]).toEqual([["a.txt"], "SECRET"]);
});

test("real names work in either Unicode form, and a long folder is listed in pages", async () => {
  const { at, read, write, list } = machine();
  for (const name of ["笔记／一.txt", "👩‍💻 notes", "café".normalize("NFD")]) {
    await write(`r/new/deep/${name}`, name);
    expect(await read(`r/new/deep/${name.normalize("NFC")}`)).toBe(name);
  }
  for (let index = 100; index < 300; index++) fs.writeFileSync(at(`root/sub/${index}`), "");
  expect(await list("r/sub")).toContain("Next offset: 200 of 201");
  expect(await list("r/sub", 200)).toMatch(/^"a.txt": 5 bytes, \S+$/);
});

test("a write that is refused or cut off leaves the old file, and one that is made keeps its mode", async () => {
  const { at, read, write, text } = machine("maxBytes: 5, extensions: [TXT, '*.tar.gz']");
  fs.chmodSync(at("root/sub/a.txt"), 0o640);
  fs.writeFileSync(at("root/big.tar.gz"), "123456");
  const cut = new ReadableStream({ pull: (stream) => stream.error(new Error("cut off")) });
  expect(await read("r/big.tar.gz")).toContain("limit of 5 bytes");
  expect(await write("r/sub/a.txt", "123456")).toContain("limit of 5 bytes");
  expect(await write("r/sub/a.txt", cut)).toContain("cut off");
  expect(await write("r/sub/a.txt", "x", false)).toContain("Set overwrite");
  for (const name of ["a.txt.sh", "a.ｔｘｔ", "txt"])
    expect(await write(`r/sub/${name}`)).toContain("extensions");
  expect(text("root/sub/a.txt")).toBe("plain");
  await write("r/sub/a.txt", "12345");
  expect([await read("r/sub/a.txt"), fs.statSync(at("root/sub/a.txt")).mode & 0o777]).toEqual([
    "12345",
    0o640,
  ]);
  const both = await Promise.all(["1", "2"].map((body) => write("r/sub/b.txt", body, false)));
  expect(both.filter((result) => result.startsWith("Wrote"))).toHaveLength(1);
  expect(fs.readdirSync(at("root/sub"))).toEqual(["a.txt", "b.txt"]);
});

const SWAPPER = `
  const fs = require("node:fs");
  const attempt = (name, ...args) => { try { fs[name + "Sync"](...args); } catch {} };
  const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * 0.3);
  const visit = (from, to) => { try { fs.renameSync(from, to); pause(); fs.renameSync(to, from); } catch {} };
  let made = 0;
  // A write that finds no folder makes one, which is moved out of the way.
  const swap = (from) => { attempt("rename", "root/swapped", "made-" + made++); visit(from, "root/swapped"); };
  console.log("swapping");
  for (const end = Date.now() + 60000; Date.now() < end; ) {
    for (const from of ["real", "link"]) swap(from);
    for (const from of ["plain", "file-link", "fifo"]) visit(from, "root/file");
    attempt("link", "outside/hard.txt", "root/file");
    pause();
    attempt("unlink", "root/file");
  }`;

test.runIf(process.platform === "linux")(
  "a process that swaps folders and files never leads a call outside",
  async () => {
    const { base, at, read, write, list, text } = machine();
    fs.mkdirSync(at("real"));
    for (const path of ["real/a.txt", "plain"]) fs.writeFileSync(at(path), "plain");
    fs.writeFileSync(at("outside/hard.txt"), "SECRET");
    fs.symlinkSync(at("outside"), at("link"));
    fs.symlinkSync(at("outside/a.txt"), at("file-link"));
    execFileSync("mkfifo", [at("fifo")]);
    const swapper = spawn(process.execPath, ["-e", SWAPPER], { cwd: base });
    const ended = once(swapper, "close");
    await once(swapper.stdout, "data");
    const seen = new Set();
    const hasRaced = () => seen.has("plain") && [...seen].some((result) => result.includes("symbolic link"));
    try {
      for (let round = 0; round < 100 || (!hasRaced() && round < 5000); round++) {
        const calls = [read("r/swapped/a.txt"), read("r/file"), list("r/swapped"), write("r/swapped/b.txt")];
        for (const result of await Promise.all(calls)) seen.add(result);
      }
    } finally {
      swapper.kill();
      await ended;
    }
    expect(hasRaced()).toBe(true);
    expect([...seen].join()).not.toMatch(/SECRET|hard\.txt/);
    expect([fs.readdirSync(at("outside")), text("outside/a.txt")]).toEqual([["a.txt", "hard.txt"], "SECRET"]);
  },
);

test("a denial holds however its path is spelt", () => {
  const { policy } = machine("policy: { deny: [[read, r/Privé]], allow: [read] }");
  const decision = (path) => decide(policy, files, { action: "read", path }, "owner");
  for (const path of ["r/Privé/a", "/r//./PRIVE\u0301/a", "r/ｐrivé"]) expect(decision(path)).toBe("deny");
  expect(decision("r/public")).toBe("run");
});

test("no path that passes leaves its root, and Windows' other names for a file do not pass", async () => {
  const piece = fc.constantFrom("/", ".", "..", "．", "／", "\\", "a", "\u200d", "%2e", "\0");
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const path = pieces.join("");
      return !!faultOf(path) || /^\/root($|\/)/.test(resolve("/root", ...namesOf(path)));
    }),
    { seed: 27, numRuns: 2000 },
  );
  for (const name of ["a.txt:stream", "a.", "a ", "NUL.txt", "com1", "PRIVAT~1"])
    expect(faultOf(`r/${name}`, "win32"), name).toContain("Windows");
});

test.each([
  ["roots: [/tmp]", "Give each root a name"],
  ["roots: { a: notes }", "full path"],
  ["extensions: ['md, txt']", "as a list"],
])("the node does not start with %s", (yaml, cause) => {
  const home = scratchFolder();
  fs.writeFileSync(join(home, "node.yaml"), `files: { ${yaml} }`);
  expect(() => readOffers(home, [files])).toThrow(cause);
});
