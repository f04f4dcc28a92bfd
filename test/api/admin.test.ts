import { expect, test } from "vitest";
import { allOf } from "../../src/api/client.ts";
import { listAudit } from "../../src/api/routes/audit.ts";
import * as files from "../../src/api/routes/files.ts";
import { addFact, forgetFact, listFacts } from "../../src/api/routes/memory.ts";
import { listProviders, testModel } from "../../src/api/routes/models.ts";
import * as people from "../../src/api/routes/people.ts";
import * as settings from "../../src/api/routes/settings.ts";
import * as workspaces from "../../src/api/routes/workspaces.ts";
import { MODEL_KEY, until } from "../bot/harness.ts";
import { startApi } from "./harness.ts";

/** Reads a list in pages of one. */
const all = (bot, route, given) => allOf((cursor) => bot.call(route, { ...given, cursor, limit: 1 }));
const fails = (call, status) => expect(call).rejects.toMatchObject({ status });

test("an admin lets people in, decides on their calls, changes roles and groups, and erases", async () => {
  const bot = await startApi();
  const codeOf = async (subject) =>
    (await all(bot, people.listRequests)).find((request) => request.subject === subject).code;
  await bot.ask("hello", { from: 2 });
  await bot.ask("hello", { from: 3 });
  const code = await codeOf("telegram:2");
  await bot.call(people.decideRequest, { code, choice: "approve" });
  await bot.call(people.decideRequest, { code: await codeOf("telegram:3"), choice: "deny" });
  await fails(bot.call(people.decideRequest, { code, choice: "deny" }), 404);
  await bot.replies(2, 2);

  await bot.ask([["risky", { value: "this\u202e" }]], { from: 2 });
  const [held] = await all(bot, people.listRequests);
  expect(held).toMatchObject({ label: "risky", call: { by: "telegram:2" } });
  expect(held.call.arguments).toContain("this\\u202e");
  expect(bot.probe.calls).toEqual([]);
  await bot.call(people.decideRequest, { code: held.code, choice: "approve" });
  await until(() => expect(bot.probe.calls).toHaveLength(1));

  expect(await bot.call(people.setRole, { identity: "telegram:4", role: "banned" })).toEqual({
    role: "banned",
  });
  expect(await bot.call(people.setRole, { identity: "telegram:1", role: null })).toEqual({ role: "owner" });
  await fails(bot.call(people.setRole, { identity: "@name", role: "owner" }), 400);
  expect(await all(bot, people.listPeople)).toMatchObject([
    { identity: "telegram:1", role: "owner", inSettings: true },
    { identity: "telegram:2", inSettings: false },
    { identity: "telegram:4", role: "banned" },
  ]);
  await bot.call(people.erasePerson, { identity: "telegram:2" });
  expect(await all(bot, people.listPeople, { search: ":2" })).toEqual([]);

  await bot.call(people.changeGroup, { id: "telegram:-7", enabled: true });
  await bot.call(people.changeGroup, { id: "telegram:-8", enabled: false });
  await fails(bot.call(people.changeGroup, { id: "-8", enabled: false }), 400);
  expect(await bot.ask("hello", { chat: -7, from: 9 })).toContain("hello");
  expect(await all(bot, people.listGroups)).toEqual([
    { id: "telegram:-7", enabled: true, trigger: null },
    { id: "telegram:-8", enabled: false, trigger: null },
  ]);
  expect(await all(bot, listAudit, { event: "role.changed" })).toMatchObject([
    { subject: "telegram:1", actor: "admin" },
    { subject: "telegram:4", detail: { role: "banned" } },
  ]);
});

test("an admin edits the files and facts that chats see, and overwrites nothing unseen", async () => {
  const bot = await startApi();
  const [{ name: workspace }] = await all(bot, workspaces.listWorkspaces);
  const soul = { workspace, path: "SOUL.md" };
  expect(await bot.call(files.readFile, soul)).toMatchObject({ version: "", isText: true });
  const first = await bot.call(files.writeFile, { ...soul, content: "Be brief." });
  await expect(bot.call(files.writeFile, { ...soul, content: "Unseen." })).rejects.toMatchObject({
    status: 409,
    message: expect.stringContaining("exists already"),
  });
  const second = await bot.call(files.writeFile, { ...soul, content: "Be wordy.", version: first.version });
  const [{ id: earlier }] = await all(bot, files.listFileHistory, soul);
  expect((await bot.call(files.readFile, { ...soul, earlier })).content).toBe("Be brief.");
  await bot.call(files.restoreFile, { ...soul, earlier, version: second.version });

  const space = "person:telegram:1";
  const page = { workspace, space, path: "pages/it's 页.html" };
  const body = Buffer.from("<script>\xff</script>", "latin1");
  const { version } = await bot.call(files.uploadFile, page, { body });
  const download = await bot.call(files.downloadFile, page);
  expect(Buffer.from(await download.arrayBuffer())).toEqual(body);
  expect(Object.fromEntries(download.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": expect.stringMatching(/^attachment;/),
    "content-security-policy": expect.stringContaining("sandbox"),
  });
  const paths = async (given) =>
    (await all(bot, files.listFiles, { workspace, ...given })).map(({ path }) => path);
  expect(await paths({ space })).toEqual(["AGENTS.md", "SOUL.md", "USER.md", page.path]);
  expect(await paths({ space, folder: "pages" })).toEqual([page.path]);
  expect(await paths({ space: "person:telegram:2" })).not.toContain(page.path);
  await fails(bot.call(files.writeFile, { workspace, path: "../x", content: "" }), 400);
  await bot.call(files.deleteFile, { ...page, version });
  await fails(bot.call(files.readFile, page), 404);

  const cat = await bot.call(addFact, { space, text: "The cat is called Miso." });
  await bot.call(addFact, { space, text: `The key is ${MODEL_KEY}.` });
  await bot.call(addFact, { text: "Every cat likes fish." });
  expect(await all(bot, listFacts, { space, search: "cat" })).toMatchObject([{ id: cat.id }]);
  expect(JSON.stringify(await all(bot, listFacts, { space }))).not.toContain(MODEL_KEY);
  expect(await all(bot, workspaces.listSpaces)).toMatchObject([{ id: space }]);
  await bot.ask("What is the cat called?");
  expect(JSON.stringify(bot.model.requests[0].body)).toMatch(/Be brief\..*Miso/s);
  await fails(bot.call(forgetFact, { space: "shared", id: cat.id }), 404);
  expect(await bot.call(forgetFact, { space, id: "all" })).toEqual({ forgotten: 2 });

  await bot.call(workspaces.createWorkspace, { name: "notes" });
  await bot.call(workspaces.deleteWorkspace, { workspace: "notes" });
  await fails(bot.call(files.listFiles, { workspace: "notes" }), 404);
  await bot.call(workspaces.restoreWorkspace, { workspace: "notes" });
  await bot.call(workspaces.makeDefaultWorkspace, { workspace: "notes" });
  await fails(bot.call(workspaces.deleteWorkspace, { workspace: "none" }), 404);
  expect((await all(bot, workspaces.listWorkspaces)).filter(({ isDefault }) => isDefault)).toMatchObject([
    { name: "notes" },
  ]);
});

test("settings come with their schema, sources and history, and a model is tried before it is saved", async () => {
  const bot = await startApi({ variables: { NAHIDA_NAME: "Given" }, strict: false });
  const withKey = (apiKey) => ({ providers: { "openai-compatible": { apiKey } } });
  expect(await all(bot, listProviders)).toContainEqual(
    expect.objectContaining({ id: "openai-compatible", isSetUp: true }),
  );
  expect(await bot.call(testModel)).toMatchObject({ ok: true, text: expect.stringContaining("echo") });
  expect(await bot.call(testModel, { settings: withKey("a-wrong-key") })).toMatchObject({ ok: false });
  await fails(bot.call(testModel, { model: "nobody/nothing" }), 400);

  await bot.call(settings.changeSettings, { name: "Saved" });
  await bot.call(settings.changeSettings, withKey("a-saved-key"));
  const history = await all(bot, settings.listSettingsHistory);
  expect(history).toMatchObject([
    { version: 2, changes: [{ path: ["providers", "openai-compatible", "apiKey"], to: "********" }] },
    { version: 1, changes: [{ path: ["name"], to: "Saved" }] },
  ]);
  const audited = await all(bot, listAudit, { event: "settings.changed" });
  expect(audited.map(({ subject, actor, detail }) => [subject, actor, detail])).toEqual([
    ["2", "admin", { paths: "providers.openai-compatible.apiKey" }],
    ["1", "admin", { paths: "name" }],
  ]);
  expect((await bot.call(settings.readSettingsSources)).sources).toContainEqual({
    path: ["name"],
    from: "saved",
    overrides: ["environment"],
    variable: "NAHIDA_NAME",
  });
  const { properties } = await bot.call(settings.readSettingsSchema);
  expect(properties.providers.additionalProperties.properties.apiKey.writeOnly).toBe(true);
});
