import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import * as routes from "../../src/api/routes/chat.ts";
import { WORKER_NAME } from "../../src/cli/runtime.ts";
import { startApi } from "../api/harness.ts";
import { ADMIN_TOKEN, call, lastWords, never, obedient, until } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";
import { PNG } from "../providers/harness.ts";
import { isChild } from "../work/harness.ts";

const chat = "main";
const BEARER = { authorization: `Bearer ${ADMIN_TOKEN}` };

function dial(bot, query = "", headers = BEARER) {
  const socket = new WebSocket(`${bot.runtime.url}/api/v1/chats/main/socket${query}`, { headers });
  onTestFinished(() => socket.terminate());
  return socket.on("error", () => {});
}

/** What a page would show. */
async function watch(bot, query, headers) {
  const page = { items: [], drafts: [""], state: undefined, socket: dial(bot, query, headers) };
  page.socket.on("message", (frame) => {
    if (String(frame) === "pong") return;
    const event = routes.chatEvent.parse(JSON.parse(frame));
    if (event.type === "item") page.items.push(event.item);
    if (event.type === "cleared") page.items.length = 0;
    if (event.type === "draft") page.drafts.push(page.drafts.at(-1).slice(0, event.keep) + event.text);
    if (event.type === "state") page.state = event;
  });
  page.shows = (pattern) =>
    until(() => page.items.findLast(({ markdown }) => markdown?.match(pattern)) ?? expect.fail(`${pattern}`));
  page.idle = () => until(() => expect(page.state).toMatchObject({ busy: false }));
  await until(() => expect(page.state).toBeDefined());
  return page;
}

const say = (bot, words, more) =>
  bot.call(routes.sendChatMessage, {
    chat,
    text: typeof words === "string" ? words : JSON.stringify(words),
    ...more,
  });

test("a web chat streams, shows tools, asks for approval, stops, and keeps it all", async () => {
  const bot = await startApi({ variables: { NAHIDA_OWNERS: undefined } });
  const page = await watch(bot);
  const table = "| a | b |\n| - | - |\n| **1** | <b>2</b> |";
  bot.model.respond(() => ({ text: table, chunkChars: 8, chunkDelayMs: 60 }));
  await say(bot, "hello", { key: "once" });
  await say(bot, "hello", { key: "once" });
  await page.shows(/\*\*1/);
  await page.idle();
  expect(page.items).toMatchObject([{ type: "user", text: "hello" }, { markdown: table }]);
  expect(new Set(page.drafts).size).toBeGreaterThan(2);
  expect(page.drafts.filter((draft) => !table.startsWith(draft))).toEqual([]);
  expect(page.drafts.at(-1)).toBe("");
  expect(bot.model.requests[0].lastUserText).toContain("from=web:admin role=owner");
  expect(await bot.api("GET", "/status")).toMatchObject({ claimed: false, channels: ["telegram"] });

  bot.model.respond(obedient);
  await say(bot, [["admin", { value: "x" }], ["risky"]]);
  const question = await page.shows(/\/approve/);
  await page.shows(/^results: admin did x/);
  const tool = page.items.find(({ name }) => name === "admin");
  expect(page.items.filter((item) => item.call === tool.call)).toMatchObject([
    { arguments: '{"value":"x"}' },
    { text: "admin did x", isError: false },
  ]);
  await bot.call(routes.sendChatCommand, { chat, line: question.buttons[0][0].command });
  await page.shows(/risky did/);

  bot.model.respond(never);
  await say(bot, "slow");
  await until(() => expect(lastWords(bot.model.requests.at(-1))).toBe("slow"));
  await until(() => expect(page.state.busy).toBe(true));
  await bot.call(routes.sendChatCommand, { chat, line: "stop" });
  await page.idle();
  await until(() => expect(bot.model.requests.at(-1).aborted).toBe(true));

  await bot.restart();
  expect((await watch(bot)).items).toEqual(page.items);
  expect((await watch(bot, `?after=${page.items.at(-3).id}`)).items).toEqual(page.items.slice(-2));
  const first = await bot.call(routes.listChatItems, { chat, limit: 4 });
  const rest = await bot.call(routes.listChatItems, { chat, cursor: first.next });
  expect([...first.items, ...rest.items].reverse()).toEqual(page.items);

  const open = await watch(bot);
  await say(bot, "/reset");
  await until(() => expect(open.items).toMatchObject([{ type: "reply" }]));
  expect(open.items[0].id).toBeGreaterThan(page.items.at(-1).id);
  expect(JSON.stringify(await bot.sql("web:admin", "SELECT * FROM feed"))).not.toContain("hello");
});

test("files go both ways, and later replies reach a socket whose session has slept", async () => {
  const bot = await startApi({
    settings: { providers: { "openai-compatible": { models: { "test-model": { images: true } } } } },
  });
  const page = await watch(bot);
  const upload = (name, body) => bot.call(routes.uploadChatFile, { chat, name }, { body });
  const image = await upload("dot.PNG", Buffer.from(PNG, "base64"));
  const html = await upload("../页面.html", "<script>alert(1)</script>");
  await say(bot, "look", { files: [image.id, html.id] });
  await page.shows(/^echo/);
  expect(page.items[0].files).toMatchObject([{ isImage: true }, { name: "页面.html", isImage: false }]);
  expect(JSON.stringify(bot.model.requests[0].body)).toContain(PNG);
  expect(bot.model.requests[0].lastUserText).toContain("<script>alert(1)");
  await expect(say(bot, "", { files: ["file_none"] })).rejects.toMatchObject({ status: 400 });
  await expect(say(bot, " ")).rejects.toMatchObject({ status: 400 });
  await expect(say(bot, "x", { chat: "a:b" })).rejects.toMatchObject({ status: 400 });

  await say(bot, [["send_file", { id: html.id, caption: "back" }]]);
  await page.shows(/^results/);
  const { file } = page.items.find(({ caption }) => caption === "back");
  const sent = await bot.call(routes.downloadChatFile, { chat, id: file.id });
  expect(sent.headers.get("content-type")).toBe("application/octet-stream");
  expect(sent.headers.get("content-disposition")).toMatch(/^attachment/);
  expect(await sent.text()).toBe("<script>alert(1)</script>");
  const shown = await bot.call(routes.downloadChatFile, { chat, id: image.id });
  expect(shown.headers.get("content-type")).toBe("image/png");

  bot.model.respond((request) =>
    isChild(request) && request.messages.length === 1 ? call("risky") : obedient(request),
  );
  await say(bot, [["agent_spawn", { task: "dare", tools: ["risky"] }]]);
  const question = await page.shows(/\/approve/);
  await bot.call(routes.sendChatCommand, { chat, line: question.buttons[0][0].command });
  await page.shows(/risky did/);

  await say(bot, [["cron_create", { when: "in 1s", text: "tea" }]]);
  await page.shows(/Job 1/);
  await page.shows(/^(?!results|echo).*tea/s);
  await bot.runtime.miniflare.unsafeEvictDurableObject(WORKER_NAME, "SessionDurableObject", {
    name: "web:admin",
    webSockets: "hibernate",
  });
  await bot.runtime.miniflare.unsafeEvictDurableObject(WORKER_NAME, "SystemDurableObject", {
    name: "system",
  });
  page.socket.send("ping");
  expect(String((await once(page.socket, "message"))[0])).toBe("pong");
  await bot.ask("hello");
  await bot.ask([["message", { to: "web:admin", text: "from the phone" }]]);
  await page.shows(/^from the phone$/);
  expect(new Set(page.items.map(({ id }) => id)).size).toBe(page.items.length);
});

test("only the token or the console's own page opens a socket, and the terminal can chat", async () => {
  const bot = await startApi();
  const refusal = async (headers) => (await once(dial(bot, "", headers), "error"))[0].message;
  const login = await bot.fetch("/api/v1/login", { method: "POST", headers: BEARER });
  const cookie = login.headers.get("set-cookie").split(";")[0];
  expect(await refusal({})).toContain("401");
  expect(await refusal({ cookie, origin: "http://127.0.0.1:1" })).toContain("403");
  await watch(bot, "", { cookie, origin: bot.runtime.url });

  await using sandbox = new Sandbox();
  const nahida = (...words) =>
    sandbox.nahida(["chat", "--url", bot.runtime.url, ...words], { NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN }).ended;
  const kept = "\\(a^2\\,b\\) $x_1\\,y$ C:\\a\\.b `\\.`";
  expect(await nahida("hello\\, Ada\\!", kept, "\u001b[2J")).toEqual({
    code: 0,
    stdout: `echo: hello, Ada! ${kept} \uFFFD[2J\n`,
  });
  const calls = [
    ["workspace_write", { path: "a.txt", content: "alpha" }],
    ["send_file", { path: "a.txt" }],
  ];
  await say(bot, calls.slice(0, 1));
  await bot.settled("web:admin");
  const { stdout } = await nahida(
    "--json",
    "--chat",
    "other",
    "--save",
    "got",
    JSON.stringify(calls.slice(1)),
  );
  const answer = JSON.parse(stdout);
  expect(answer.items.map(({ type }) => type)).toEqual(["tool", "file", "result", "reply"]);
  expect(readFileSync(sandbox.path(answer.saved[0]), "utf8")).toBe("alpha");
  expect(answer.tokens.output).toBeGreaterThan(0);

  // A run that is cut off by a restart is resumed, and the command finds its answer.
  bot.model.respond(never);
  const patient = nahida("across a restart");
  await until(() => expect(lastWords(bot.model.requests.at(-1))).toBe("across a restart"));
  await bot.restartInPlace(() => bot.model.respond(obedient));
  expect(await patient).toEqual({ code: 0, stdout: "echo: across a restart\n" });

  sandbox.write("notes.txt", "the moon is cheese");
  bot.model.respond(() => ({ error: { status: 401 } }));
  expect(await nahida("--file", "notes.txt", "read")).toMatchObject({ code: 5 });
  expect(bot.model.requests.at(-1).lastUserText).toContain("the moon is cheese");
});
