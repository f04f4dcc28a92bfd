import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { compile } from "../../src/cli/bundler.ts";
import { type Runtime, startRuntime } from "../../src/cli/runtime.ts";
import { readWranglerConfig } from "../../src/cli/wrangler-config.ts";

const TABLES = ["files", "file_versions", "file_bodies", "file_chunks", "guest_spaces", "workspace_homes"];
const dataDir = mkdtempSync(join(tmpdir(), "nahida-files-"));
let runtime: Runtime;

/** The store as one caller has it. A call that throws gives its message. */
function as(who = {}) {
  return async (call, ...args) => {
    const response = await fetch(runtime.url, {
      method: "POST",
      body: JSON.stringify({ ...who, call, args }),
    });
    return (await response.json()).value;
  };
}
const owner = as();
const d1 = async (query) =>
  (await (await runtime.miniflare.getD1Database("DB")).prepare(query).all()).results;
const column = async (query) => (await d1(query)).map((row) => Object.values(row)[0]);
const objects = async () =>
  (await (await runtime.miniflare.getR2Bucket("BLOBS")).list()).objects.map(({ key }) =>
    key.slice("files/".length),
  );

/** All that is stored is in use, and all that is in use is stored. */
async function expectNoLeftovers() {
  const used = await column(
    "SELECT body FROM files WHERE body > '' UNION SELECT body FROM file_versions WHERE body > ''",
  );
  const stored = [...(await column("SELECT DISTINCT body FROM file_chunks")), ...(await objects())];
  expect(stored.sort()).toEqual(used.sort());
  expect(await column("SELECT key FROM file_bodies ORDER BY key")).toEqual(used);
}

beforeAll(async () => {
  const entry = join(import.meta.dirname, "worker.ts");
  const wrangler = {
    ...readWranglerConfig(),
    durable_objects: { bindings: [] },
    r2_buckets: [{ binding: "BLOBS" }],
  };
  const bundle = await compile({ entry, config: entry });
  runtime = await startRuntime({ bundle, dataDir, port: 0, variables: {}, wrangler });
  await owner("checklists");
});
beforeEach(async () => {
  await as({ bucket: true })("erase", ["shared", ...[1, 2, 3].map((id) => `person:test:${id}`)]);
  await d1([...TABLES, "workspaces"].map((table) => `DELETE FROM ${table}`).join(";"));
});
afterAll(async () => {
  await runtime?.stop();
  rmSync(dataDir, { recursive: true, force: true });
});

test("after any writes, deletes, undos and resets, each file is as its last finished change left it", async () => {
  const content = fc.oneof(
    fc.uint8Array({ maxLength: 20 }).map((bytes) => Buffer.from(bytes)),
    fc.string({ unit: "binary" }).map((text) => Buffer.from(`\ufeff${text}\r\n`)),
  );
  const step = fc.record({
    who: fc.record({
      person: fc.constantFrom("1", "2"),
      workspace: fc.constantFrom("main", "other"),
      bucket: fc.boolean(),
      resetAt: fc.constantFrom(9, 9, 9, 1, 2, 3),
    }),
    change: fc.oneof(
      { arbitrary: content.map((bytes) => ["writeBytes", bytes.toString("base64")]), weight: 3 },
      fc.constant(["delete"]),
      fc.constantFrom(["undo", 1], ["undo", 2]),
    ),
  });
  let runs = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 30 }), async (steps) => {
    const path = `file${runs++}`;
    const model = {};
    for (const { who, change } of steps) {
      const [call, ...args] = change;
      model[who.person + who.workspace] ??= { now: undefined, earlier: [] };
      const file = model[who.person + who.workspace];
      const next = call === "undo" ? file.earlier[args[0] - 1] : args[0];
      const error = await as(who)(call, path, ...args);
      if (error !== "Reset.") {
        const isPossible = (call === "delete" ? file.now : next) !== undefined;
        expect(error).toEqual(isPossible ? undefined : expect.stringMatching(/no file|No version/));
      }
      if (!error && next !== file.now) {
        if (file.now !== undefined) file.earlier.unshift(file.now);
        file.now = next;
      }
      expect(await as({ ...who, bucket: true, resetAt: 9 })("readBytes", path)).toBe(file.now);
    }
    await as({ bucket: true })("sweep", 1);
    await expectNoLeftovers();
  });
  await fc.assert(property, { seed: 5, numRuns: 5 });
});

test("a body survives the edge of a chunk, and one that a reset cut short is swept only once it is late", async () => {
  let base64: string;
  for (const length of [1_199_999, 1_200_000, 1_200_001]) {
    base64 = randomBytes(length).toString("base64");
    await owner("writeBytes", "a", base64);
    expect((await owner("readBytes", "a")) === base64).toBe(true);
  }
  expect(await as({ resetAt: 3 })("fill", "a", 2_500_000)).toBe("Reset.");
  expect((await owner("readBytes", "a")) === base64).toBe(true);
  await owner("sweep", 0);
  expect(await column("SELECT count(*) FROM file_chunks")).toEqual([5]);
  await owner("sweep", 0.05);
  await expectNoLeftovers();

  for (let length = 1; length <= 12; length++) await owner("fill", "a", length);
  expect(await column("SELECT count(*) FROM file_chunks")).toEqual([11]);
  expect(await owner("fill", "a", 20_000_001)).toContain("may hold 20000000 bytes");
  expect(await owner("fill", "USER.md", 5)).toContain("must be text");
});

test("of two bodies written to one path at once, none that was reported written is lost", async () => {
  const errors = await Promise.all([1, 2].map((byte) => owner("fill", "a", 2_500_000, byte)));
  const kept = await column("SELECT body FROM files UNION ALL SELECT body FROM file_versions");
  expect(kept).toHaveLength(errors.filter((error) => !error).length);
  expect(kept).not.toEqual([]);
  await expectNoLeftovers();
});

test("guests fill neither their space nor the database, and old versions make way", async () => {
  const [guest, other] = ["2", "3"].map((person) => as({ person, role: "guest" }));
  const pretend = (table, bytes) => d1(`UPDATE ${table} SET bytes = ${bytes}`);
  await guest("fill", "a", 10);
  await pretend("files", 24_999_995);
  expect(await guest("fill", "b", 6)).toContain("is full");
  await expectNoLeftovers();
  expect(await guest("write", "note", "Text has its own room.")).toBeUndefined();
  await guest("delete", "a");

  await pretend("file_bodies", 75_000_000);
  expect(await other("fill", "a", 10)).toContain("no room left for guests'");
  expect(await owner("fill", "a", 10)).toBeUndefined();
  await owner("delete", "a");
  await d1("UPDATE file_versions SET replaced_at = 0");
  expect(await other("fill", "a", 10)).toBeUndefined();
  expect(await column("SELECT space FROM file_versions")).toEqual(["person:test:1"]);
  await expectNoLeftovers();

  await d1("INSERT INTO guest_spaces VALUES ('the rest', 'main', 50000000)");
  expect(await guest("write", "long", "x".repeat(100_000))).toContain("no room left");
  expect(await guest("write", "short", "x")).toBeUndefined();
  await d1("UPDATE guest_spaces SET held = 100000000 WHERE space = 'the rest'");
  expect(await guest("write", "short", "y")).toContain("no room left");
  expect(await guest("delete", "short")).toBeUndefined();
  expect(await owner("write", "long", "x".repeat(100_000))).toBeUndefined();
});

test("a deleted workspace is erased after 30 days, but for the bodies that a copy of it shares", async () => {
  const call = as({ bucket: true });
  await call("fill", "shared/logo", 3);
  await call("fill", "own", 3);
  await call("write", "HEARTBEAT.md", "- Look.");
  await call("manage", "create", { name: "copy", template: "copy:main" });
  await call("manage", "setDefault", "copy");
  expect(await call("checklists")).toEqual([
    { workspace: "main", space: "person:test:1", content: "- Look.", writtenBy: "test:1", tainted: false },
  ]);
  await call("manage", "delete", "main");
  expect(await call("checklists")).toEqual([]);
  await call("sweep", 29);
  expect(await objects()).toHaveLength(2);
  await call("sweep", 30);
  expect((await call("manage", "list")).map(({ name }) => name)).toEqual(["copy"]);
  expect(await column("SELECT path FROM files")).toEqual(["shared/logo"]);
  await expectNoLeftovers();
});

test("erasing a person leaves nothing of theirs in any workspace, and all that others have", async () => {
  for (const person of ["1", "2"]) {
    for (const [workspace, bucket] of Object.entries({ main: false, other: true })) {
      const call = as({ person, workspace, bucket, role: "guest" });
      await call("fill", "a", 1);
      await call("fill", "a", 2);
      await call("write", "USER.md", "Me.");
    }
  }
  await owner("write", "shared/menu", "soup");
  await owner("manage", "create", { name: "theirs" });
  const dump = async () =>
    JSON.stringify(await Promise.all([...TABLES, "workspaces"].map((table) => d1(`SELECT * FROM ${table}`))));
  const others = (await dump()).match(/test:2/g);
  for (const _ of ["once", "again"]) {
    expect(await as({ bucket: true })("erase", ["person:test:1"])).toBeUndefined();
    expect(await dump()).not.toContain("test:1");
    expect((await dump()).match(/test:2/g)).toEqual(others);
    await expectNoLeftovers();
  }
  expect(await owner("read", "shared/menu")).toBe("soup");
});
