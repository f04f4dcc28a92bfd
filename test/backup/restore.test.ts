import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { beginRestore, describeSource, loadSlice } from "../../src/api/routes/backup.ts";
import { connect } from "../../src/cli/api.ts";
import { checkBackup, loadBackup } from "../../src/cli/backup/load.ts";
import { PAIR_PATH, SOCKET_PATH } from "../../src/protocol/frames.ts";
import { ADMIN_TOKEN, OWNER, startBot, until } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";
import { install, written } from "../plugins/installed/harness.ts";
import { HOME, MEMBER, startWorkBot } from "../work/harness.ts";
import { databaseContents, sessionContents } from "./contents.ts";

const SAVED_SECRET = "a-header-that-is-a-secret";
const OBJECTS = { "files/页 1%": randomBytes(5_000_000), [`files/${"long/".repeat(150)}`]: Buffer.alloc(0) };
const DIARY = {
  id: "diary",
  permissions: { storage: true },
  setup: `bot.registerCommand({ name: "diary", description: "Test.", async run(args, { store }) {
    if (args) await store.put("page", args);
    return store.get("page");
  } });`,
};
const FILE = "bot.tar.gz";

const apiOf = (bot) => connect(bot.runtime.url, ADMIN_TOKEN);
const counting = (most) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${most})`;

/** A bot with some of everything, and with tables that take several slices and that no code knows of. */
async function usedBot() {
  const providers = { "openai-compatible": { headers: { "x-team": SAVED_SECRET } } };
  const bot = await startWorkBot({ bucket: true, settings: { name: "Restored", providers } });
  await install(apiOf(bot), written(DIARY));
  await bot.ask("/diary Dear diary.");
  await bot.api("POST", "/chats/main/commands", { line: "whoami" });
  await bot.ask("/cron add in 5h | tea", { from: MEMBER });
  await bot.ask([["memory_write", { text: "The cat is called Miso." }]]);
  await bot.ask([["workspace_write", { path: "note.md", content: "笔记 🍵" }]]);
  await bot.send([["agent_spawn", { task: "look" }]]);
  await bot.said(/heard.*did look/s);
  const { id } = await bot.api("POST", "/memory", { text: "Its id is not to be used again." });
  await bot.api("DELETE", `/memory/${id}?space=shared`);
  const { code } = await bot.api("POST", "/nodes/pairings", { name: "home" });
  const { token } = await (
    await bot.fetch(PAIR_PATH, { method: "POST", body: JSON.stringify({ code }) })
  ).json();
  const bucket = await bot.runtime.miniflare.getR2Bucket("BLOBS");
  for (const [key, bytes] of Object.entries(OBJECTS)) await bucket.put(key, new Uint8Array(bytes));

  for (const sql of [bot.d1, (query) => bot.sql(HOME, query)]) {
    await sql("CREATE TABLE keyed (a blob, b text, c real, PRIMARY KEY (b, a)) WITHOUT ROWID");
    await sql(`${counting(6000)} INSERT INTO keyed SELECT randomblob(9), i % 7, i / 4.0 FROM n`);
    await sql("CREATE TABLE unkeyed (body blob, same text)");
    await sql(
      `${counting(3)} INSERT INTO unkeyed SELECT iif(i > 1, zeroblob(0), NULL), hex(zeroblob(300000)) FROM n`,
    );
    await sql("CREATE INDEX unkeyed_body ON unkeyed (body)");
  }
  const reported =
    "SELECT json -> 'tallies' IS NULL AND json ->> '$.ledger.pending' = '[]' AS yes FROM state";
  await until(async () => {
    expect(await bot.d1("SELECT 1 FROM sessions")).toHaveLength(3);
    for (const id of [HOME, `${HOME}/1`]) expect(await bot.sql(id, reported)).toEqual([{ yes: 1 }]);
  });
  // The session has its next time in memory, so the job falls due in the copy alone.
  await bot.sql(
    `telegram:${MEMBER}`,
    "UPDATE jobs SET due_at = ?1, job = json_set(job, '$.nextAt', ?1)",
    Date.now(),
  );
  return Object.assign(bot, { token });
}

test("a backup restores with equal content, after refusals and an interruption, and its jobs fire", async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox[Symbol.asyncDispose]());
  async function nahida(bot, ...args) {
    const launched = sandbox.nahida([...args, "--url", bot.runtime.url, "--json"], {
      NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN,
    });
    const { code, stdout } = await launched.ended;
    return { code, ...JSON.parse(stdout) };
  }
  const source = await usedBot();
  expect(await nahida(source, "backup", FILE)).toMatchObject({ code: 0, sessions: 4, nodes: 1, objects: 3 });
  const path = sandbox.path(FILE);
  const archive = readFileSync(path);
  expect(statSync(path).mode & 0o077).toBe(0);
  expect(readdirSync(sandbox.folder).filter((name) => name.startsWith(FILE))).toEqual([FILE]);
  expect(gunzipSync(archive).toString()).not.toMatch(new RegExp(`${SAVED_SECRET}|for-the-tests`));
  const { sessions: _, tasks, totals, settings, ...database } = await databaseContents(source.runtime);
  const sessions = await Promise.all([HOME, `${HOME}/1`].map((id) => sessionContents(source.runtime, id)));

  const contents = await checkBackup(path, () => {});
  const restore = (api) => loadBackup(api, path, contents, { replace: true, onProgress() {} });
  await expect(restore(apiOf(source))).rejects.toMatchObject({ code: "not_empty" });
  // Its settings have the same version as those in the archive.
  const target = await startWorkBot({ bucket: true, settings: { name: "Empty" } });
  // A web chat that was only opened does not count as a session.
  const watching = new WebSocket(`${target.runtime.url}/api/v1/chats/main/socket`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  await once(watching, "message");
  watching.terminate();
  const untouched = await databaseContents(target.runtime);
  sandbox.write("damaged.tar.gz", archive.subarray(0, -20));
  expect(await nahida(target, "restore", "damaged.tar.gz")).toMatchObject({
    code: 1,
    error: { message: expect.stringContaining("is damaged") },
  });
  expect(await databaseContents(target.runtime)).toEqual(untouched);

  let slices = 0;
  const breaking = (route, ...rest) =>
    route === loadSlice && ++slices > 5
      ? Promise.reject(new Error("Cut."))
      : apiOf(target).call(route, ...rest);
  await expect(restore({ call: breaking })).rejects.toMatchObject({ fix: expect.stringContaining("again") });
  // Meanwhile it takes no message, runs no job, and starts no other restore.
  const update = target.telegram.message({ from: MEMBER, text: "early" });
  expect(await target.post(update)).toBe(503);
  await target.runtime.triggerCron().catch(() => undefined);
  expect(await target.api("GET", "/sessions")).toMatchObject({ status: 503, error: { code: "restoring" } });
  expect((await target.api("GET", "/status")).problems).toEqual([expect.stringContaining("nahida restore")]);
  await expect(
    apiOf(target).call(beginRestore, { archive: "other", source: contents.source, objects: 0 }),
  ).rejects.toMatchObject({ code: "conflict" });
  expect(target.texts(MEMBER)).toEqual([]);

  expect(await nahida(target, "restore", FILE)).toMatchObject({ code: 0, sessions: 4, wasRestored: false });
  await target.said(/tea/, MEMBER);
  const restored = await databaseContents(target.runtime);
  expect(restored).toMatchObject(database);
  for (const [name, { rows }] of Object.entries({ tasks, totals, settings }))
    expect(restored[name].rows).toEqual(expect.arrayContaining(rows));
  expect(await Promise.all([HOME, `${HOME}/1`].map((id) => sessionContents(target.runtime, id)))).toEqual(
    sessions,
  );
  const bucket = await target.runtime.miniflare.getR2Bucket("BLOBS");
  for (const [key, bytes] of Object.entries(OBJECTS))
    expect(bytes.equals(Buffer.from(await (await bucket.get(key)).arrayBuffer()))).toBe(true);

  // The copy knows which deliveries it has had, so it takes one that follows those of the original.
  expect(await target.post(source.telegram.message({ from: OWNER, text: "Hello again." }))).toBe(200);
  await target.said(/Hello again/);
  const { system, headers } = target.model.requests.at(-1);
  expect([system, headers["x-team"]]).toEqual([expect.stringContaining("You are Restored"), SAVED_SECRET]);
  expect((await target.api("GET", `/memory?space=person:${HOME}&search=cat`)).items).toHaveLength(1);
  await target.post(source.telegram.message({ from: OWNER, text: "/diary" }));
  await target.said(/Dear diary/);
  const webItems = (bot) => bot.api("GET", "/chats/main/items");
  expect((await webItems(target)).items).not.toEqual([]);
  expect(await webItems(target)).toEqual(await webItems(source));
  const socket = new WebSocket(target.runtime.url + SOCKET_PATH, {
    headers: { authorization: `Bearer ${source.token}` },
  });
  await once(socket, "open");
  expect((await target.api("GET", "/nodes")).items).toMatchObject([{ name: "home", state: "connecting" }]);
  socket.terminate();
  expect(await restore(apiOf(target))).toMatchObject({ wasRestored: true });
  expect(target.texts(MEMBER)).toHaveLength(1);
}, 90_000);

test("a bot with another key, no bucket, older code or data of its own says so, and stays as it is", async () => {
  const bot = await startBot();
  const { status: _, ...source } = await bot.api("GET", "/backup");
  const begin = (given) => apiOf(bot).call(beginRestore, { archive: "a", source, objects: 0, ...given });
  const otherKey = { source: { ...source, keyCheck: "other" } };
  await expect(begin(otherKey)).rejects.toThrow(/NAHIDA_SECRET_KEY is not the one/);
  await expect(begin({ objects: 1 })).rejects.toMatchObject({ code: "no_bucket" });
  await expect(begin({ source: { ...source, sessionSchema: 99 } })).rejects.toMatchObject({
    code: "too_new",
  });
  // As after a rollback of the code.
  await bot.d1("INSERT INTO migrations VALUES (99)");
  await expect(begin({ source: await apiOf(bot).call(describeSource) })).rejects.toMatchObject({
    code: "too_new",
  });
  await bot.api("POST", "/memory", { text: "Kept." });
  await expect(begin()).rejects.toMatchObject({
    code: "not_empty",
    fix: expect.stringContaining("--replace"),
  });
  expect((await bot.api("GET", "/memory")).items).toHaveLength(1);
  expect(await begin({ ...otherKey, ignoreKey: true, replace: true })).toEqual({
    next: "load",
    isSameKey: false,
  });
});
