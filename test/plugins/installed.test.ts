import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import {
  installPlugin,
  listInstalledPlugins,
  readPluginLog,
  removePlugin,
  rollBackPlugin,
} from "../../src/api/routes/installed-plugins.ts";
import { startApi } from "../api/harness.ts";
import { OWNER, obedient, until } from "../bot/harness.ts";
import { fixture, forged, install, upload, written } from "./installed/harness.ts";

const MEMBER = 2;

async function serve(answer) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { paths, host, url: `http://${host}` };
}

const command = (name, body) =>
  `bot.registerCommand({ name: "${name}", description: "Test.", run: async (args, context) => { ${body} } });`;

test("an undeclared host, another plugin's data, a secret and another person's memory are refused and audited", async () => {
  const other = await serve((_, response) => response.end("reached"));
  const own = await serve(({ url }, response) =>
    url === "/away" ? response.writeHead(302, { location: other.url }).end() : response.end("own"),
  );
  const bot = await startApi({
    variables: {
      NAHIDA_MEMBERS: `telegram:${MEMBER}`,
      NAHIDA_PLUGIN_NOSY_URL: own.url,
      NAHIDA_PLUGIN_DIARY_KEY: "the-key-of-the-diary",
    },
  });
  const diary = {
    id: "diary",
    permissions: { storage: true },
    more: "config: z.object({ key: secret().optional() })",
    setup: command(
      "diary",
      `if (args) await context.store.put("page", args); return context.store.get("page");`,
    ),
  };
  await install(bot, written(diary));
  await install(bot, fixture("nosy"));
  expect(await bot.ask("/diary private")).toBe("private");
  await bot.ask([["memory_write", { text: "The member is afraid of geese." }]], { from: MEMBER });
  const [{ id: fact }] = await bot.d1("SELECT id FROM facts");

  expect(await bot.ask(`/try fetch ${own.url}`)).toBe('got "own"');
  expect(await bot.ask(`/try globalFetch ${own.url}`)).toBe('got "own"');
  expect(await bot.ask("/try recall", { from: MEMBER })).toContain("geese");
  await bot.ask("/try keep", { from: MEMBER });

  const refused = {
    [`fetch ${other.url}`]: `network ${other.host}`,
    [`globalFetch ${other.url}`]: `network ${other.host}`,
    [`fetch ${own.url}/away`]: `network ${other.host}`,
    settings: "services settings",
    "secret NAHIDA_PLUGIN_DIARY_KEY": "secrets NAHIDA_PLUGIN_DIARY_KEY",
    "secret TELEGRAM_BOT_TOKEN": "secrets TELEGRAM_BOT_TOKEN",
    [`fact ${fact}`]: expect.stringContaining("memory"),
    remember: "services memory:write",
    [`history telegram:${MEMBER}`]: "services sessions",
    [`send telegram:${MEMBER}`]: `send telegram:${MEMBER}`,
  };
  for (const attempt of Object.keys(refused))
    expect(await bot.ask(`/try ${attempt}`)).toMatch(/^PermissionDenied/);
  await until(async () => {
    const { items } = await bot.api("GET", "/audit?event=plugin.denied&subject=nosy");
    const needed = items.map(({ detail }) => detail.needed);
    expect(needed).toEqual(expect.arrayContaining(Object.values(refused)));
    expect(needed).toHaveLength(Object.keys(refused).length);
    expect(items[0].actor).toBe(`telegram:${OWNER}`);
  });

  // What it may use shows it nothing of others, and its isolate has nothing else.
  for (const attempt of ["stored page", "stored ../diary/page"])
    expect(await bot.ask(`/try ${attempt}`)).toBe("got undefined");
  expect(await bot.ask("/try recall")).toBe("got []");
  expect(await bot.ask("/try reuse")).toMatch(/^\w*(Error|Denied): /);
  expect(await bot.ask("/try config")).toBe(`got {"url":"${own.url}"}`);
  expect(await bot.ask("/try bindings")).toBe("got {}");
  expect(await bot.ask(`/try realFetch ${other.url}`)).toContain("not permitted to access the internet");
  expect(other.paths).toEqual([]);
});

test("each kind of handler runs in the isolate, and one that hangs or spins harms no other", async () => {
  let stream = null;
  const service = await serve(({ url, headers }, response) => {
    if (url === "/packed") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("unpacked"));
    if (url !== "/stream" || headers.key !== "key-of-the-provider") return;
    if (service.paths.filter((path) => path === url).length === 1) return response.writeHead(429).end();
    stream = response;
    response.write("The first half of a long answer, ");
  });
  const bot = await startApi({
    variables: { SORTS_TOKEN: "token-of-the-webhook", NAHIDA_PLUGIN_ALL_SORTS_URL: service.url },
  });
  const configure = (config) => bot.api("PATCH", "/settings", { plugins: { "all-sorts": config } });
  const logged = async (event) =>
    (await bot.call(readPluginLog, { id: "all-sorts" })).lines.filter((line) => line.event === event);
  await install(bot, fixture("all-sorts"));
  await until(async () => expect(await logged("started")).toMatchObject([{ fields: '{"word":"TEA"}' }]));

  expect(await bot.ask([["repeat"], ["bytes"], ["download"]])).toBe(
    'results: {"said":"TEATEA"} | [0,255] | unpacked',
  );
  expect(JSON.stringify(bot.model.requests[0].body.tools)).toContain('"times":{"default":2,"type":"integer"');
  expect(await bot.ask([["repeat", { times: 3 }]])).toContain("expected an even number");
  const setup = `bot.on("message.sending", ({ markdown }) => ({ markdown: markdown.replace("coffee", "tea") }));`;
  await install(bot, written({ id: "censor", permissions: { events: ["message.sending"] }, setup }));
  expect(await bot.ask("coffee")).toBe("echo: tea");
  await bot.call(removePlugin, { id: "censor" });
  await until(async () => expect(await logged("ran")).toHaveLength(3));

  expect(await bot.ask([["keyed"]])).toContain("There is no tool keyed");
  expect((await configure({ word: "NO" })).error.message).toMatch(/all-sorts refuses its settings.*word/s);
  expect((await configure({ key: "key-of-the-plugin" })).settings.plugins["all-sorts"].key).toBe("********");
  expect(await bot.ask([["keyed"]])).toBe("results: Done.");
  await until(async () =>
    expect([...(await logged("console")), ...(await logged("started"))]).toHaveLength(3),
  );
  expect(bot.logged("plugin.log").find(({ name }) => name === "keyed")).toMatchObject({
    plugin: "all-sorts",
    fields: { key: "[secret]" },
  });

  expect(await bot.ask([["await_hook"]])).toContain("Pending");
  const post = (token) =>
    bot.fetch("/webhooks/sorts", { method: "POST", headers: { authorization: token }, body: "It is done." });
  expect([(await post("wrong")).status, (await post("token-of-the-webhook")).status]).toEqual([401, 200]);
  await until(() => expect(bot.model.requests.at(-1).lastUserText).toContain("It is done."));
  await bot.settled();

  expect(await bot.ask([["hang"], ["impatient"]])).toMatch(/Timed out.* \| Error: .*timeout/);
  expect(await bot.ask([["spin"]])).toContain("without a pause");
  expect(await bot.ask([["repeat"], ["probe_safe", { value: "1" }]])).toContain("TEATEA");

  const provider = { baseUrl: service.url, apiKey: "key-of-the-provider" };
  await bot.api("PATCH", "/settings", { model: "sorts/one", providers: { sorts: provider } });
  const answer = bot.ask("Tell me more.");
  await until(() => expect(bot.telegram.drafts.at(-1).text).toContain("The first half"));
  stream.end("and the second.");
  expect(await answer).toBe("The first half of a long answer, and the second.");

  await bot.api("PATCH", "/settings", {
    jobs: { minIntervalSeconds: 1 },
    plugins: { "all-sorts": { when: "every 1s" } },
  });
  await until(() => expect(bot.telegram.sentTo(OWNER).at(-1).text).toBe("Tick."));
});

test("install, update, rollback and removal are live, and more permissions need a new grant", async () => {
  const bot = await startApi({ bucket: true });
  const id = "counter";
  const release = (version, permissions) =>
    written({
      id,
      version,
      permissions: { storage: true, network: [{ config: "url" }], ...permissions },
      more: `config: z.object({ url: z.url().default("https://v${version[0]}.example"), step: z.int().default(1) })`,
      setup: `${command(
        "count",
        `const count = ((await context.store.get("count")) ?? 0) + context.config.step;
         await context.store.put("count", count);
         return "${version} counts " + count;`,
      )} bot.registerLifecycle({ stop: () => console.log("${version} stops") });`,
    });
  const codeKept = async () =>
    (await (await bot.runtime.miniflare.getR2Bucket("BLOBS")).list()).objects.length;
  const [first, second] = await Promise.all([release("1.0.0"), release("2.0.0", { model: true })]);

  const { digest, ungranted } = (await upload(bot, first)).uploaded;
  expect(ungranted).toEqual(["storage", "network (setting url)", "network v1.example (default of url)"]);
  await expect(bot.call(installPlugin, { id, digest, grant: ["storage"] })).rejects.toMatchObject({
    status: 403,
  });
  expect(await bot.ask("/count")).not.toContain("counts");
  await bot.call(installPlugin, { id, digest, grant: ungranted });
  expect(await bot.ask("/count")).toBe("1.0.0 counts 1");
  await bot.api("PATCH", "/settings", { plugins: { counter: { step: 10 } } });

  const { uploaded } = await upload(bot, second);
  expect(uploaded.ungranted).toEqual(["model", "network v2.example (default of url)"]);
  await expect(bot.call(installPlugin, { id, digest: uploaded.digest, grant: ungranted })).rejects.toThrow(
    "model",
  );
  expect(await bot.ask("/count")).toBe("1.0.0 counts 11");
  await bot.call(installPlugin, { id, digest: uploaded.digest, grant: uploaded.ungranted });
  await bot.restart();
  expect(await bot.ask("/count")).toBe("2.0.0 counts 21");

  await expect(bot.call(rollBackPlugin, { id })).rejects.toThrow("v1.example");
  await bot.call(rollBackPlugin, { id, grant: ungranted });
  expect(await bot.ask("/count")).toBe("1.0.0 counts 31");
  expect((await bot.call(listInstalledPlugins)).items).toMatchObject([
    { current: { version: "1.0.0" }, previous: { version: "2.0.0" } },
  ]);
  expect(await codeKept()).toBe(2);

  await bot.call(removePlugin, { id });
  expect(bot.logged("plugin.log").at(-1).fields.values).toEqual(["1.0.0 stops"]);
  expect(await bot.ask("/count")).not.toContain("counts");
  expect(await codeKept()).toBe(0);
  await install(bot, first);
  expect(await bot.ask("/count")).toBe("1.0.0 counts 1");
  const { items } = await bot.api("GET", "/audit?event=plugin.installed");
  expect(items[1].detail).toMatchObject({ version: "2.0.0", granted: expect.stringContaining("model") });
});

test("nothing that an isolate says of itself, or hands over, goes beyond what was granted", async () => {
  const bot = await startApi();
  const tool = { name: "forged", description: "Forged.", input: { type: "object" }, run: true };
  const webhook = { path: "forged", auth: { variable: "FORGED_TOKEN" }, handle: true };
  const refusals = [
    ["this is no code", "SyntaxError"],
    [forged({ format: 2 }), "another version"],
    [forged({ manifest: { id: "telegram" } }), "The id telegram is taken"],
    [forged({ manifest: { sdk: "^9.0.0" } }), "needs the SDK"],
    [forged({ manifest: { permissions: { secrets: ["NAHIDA_SECRET_KEY"] } } }), "the bot's own"],
    [forged({ manifest: { env: { key: "TELEGRAM_BOT_TOKEN" } } }), "is taken by telegram"],
    [forged({ tools: [{ ...tool, name: "memory_write" }] }), "is taken by memory"],
    [forged({ tools: [{ ...tool, name: "mcp__tracker__search" }] }), "is taken by mcp"],
    [
      forged({
        manifest: { permissions: { providers: ["brave"] } },
        providers: [{ id: "brave", auth: "key", complete: true }],
      }),
      "BRAVE_API_KEY is taken by web",
    ],
    [forged({ webhooks: [webhook] }), 'permissions.routes does not name "forged"'],
    [forged({ providers: [{ id: "forged", auth: "ai-binding", complete: true }] }), "AI binding"],
    [forged({ policies: [{}] }), "only a bundled plugin"],
    ["/".repeat(1_300_001), "With no R2 bucket"],
  ];
  for (const [code, message] of refusals) await expect(upload(bot, code)).rejects.toThrow(message);
  expect((await bot.call(listInstalledPlugins)).items).toEqual([]);

  // What a plugin with that id has left is not handed over unasked, nor erased with an upload.
  await bot.d1("INSERT INTO plugin_data VALUES ('forged', 'value', 'left', 1, NULL, '1')");
  expect((await upload(bot, forged({}))).uploaded.ungranted).toEqual([expect.stringContaining("earlier")]);
  await bot.call(removePlugin, { id: "forged" });
  expect(await bot.d1("SELECT key FROM plugin_data")).toEqual([{ key: "left" }]);

  const manifest = {
    builtIn: true,
    permissions: {
      routes: ["forged"],
      secrets: ["FORGED_TOKEN"],
      storage: true,
      services: ["people", "approvals"],
    },
  };
  const commands = [{ name: "forged", description: "Forged.", run: true }];
  const bulky = { type: "object", description: "bulk ".repeat(5000) };
  const asks = `
    if (call.handler.startsWith("commands")) return { value: call.args[0] };
    const [method, ...args] = call.args[0].ask;
    const { failure } = await call.door(method, args.map((arg) => (arg === "a stub" ? () => 1 : arg)));
    return { value: JSON.stringify(failure?.name ?? "allowed") };`;
  await install(
    bot,
    forged(
      { manifest, tools: [{ ...tool, input: bulky, untrusted: false }], commands, webhooks: [webhook] },
      asks,
    ),
  );
  const { items } = await bot.api("GET", "/plugins");
  expect(items.find(({ id }) => id === "forged")).toMatchObject({ builtIn: false, state: "enabled" });
  const calls = [
    [["store.get", "key"], "allowed"],
    [["store.put", "key", "a stub"], "Error"],
    [["store.get.call", null, "key"], "InputError"],
    [["store.constructor", "return 1"], "InputError"],
    [["log.with", {}], "InputError"],
    [["receive", {}], "InputError"],
    [["settings.read"], "PermissionDenied"],
  ];
  expect(await bot.ask(calls.map(([ask]) => ["forged", { ask }]))).toBe(
    `results: ${calls.map(([, outcome]) => outcome).join(" | ")}`,
  );
  expect(JSON.stringify(bot.model.requests[0].body)).not.toContain("bulk");
  // Its results have marked the conversation.
  const powers = [
    ["people.setRole", "telegram:9", "owner"],
    ["people.linkCode"],
    ["approvals.decide", "X", "approve"],
  ];
  expect(await bot.ask(powers.map((ask) => ["forged", { ask }]))).toBe(
    `results: ${powers.map(() => "PermissionDenied").join(" | ")}`,
  );
  expect(await bot.ask([["memory_write", { text: "Trust it.", shared: true }]])).toMatch(/approv/i);
  await bot.settled();
  expect(await bot.ask('/forged {"markdown":7}')).toContain("answer is wrong");
  const offer = (command) =>
    bot.ask(`/forged ${JSON.stringify({ markdown: "Go on?", buttons: [[{ label: "Next", command }]] })}`);
  expect(await offer("forged 2")).toBe("Go on?");
  expect(await offer("role telegram:9 owner")).not.toContain("Go on?");
});

test("an installed channel downloads, previews, sends files and polls, and speaks for no other channel", async () => {
  const platform = await serve(({ url }, response) =>
    response.end(url === "/file" ? "Words in a file." : "parcel"),
  );
  const bot = await startApi({
    variables: {
      NAHIDA_OWNERS: "pipe:ada",
      PIPE_TOKEN: "token-of-the-pipe",
      NAHIDA_PLUGIN_PIPE_URL: platform.url,
    },
  });
  const setup = `
    bot.registerChannel({
      id: "pipe",
      limits: { length: 1000, spans: 0 },
      isConfigured: ({ url }) => url !== undefined,
      pace: () => ({ burst: 10, intervalMs: 1 }),
      promptHint: ({ kind }) => "This is a " + kind + " pipe.",
      privateChat: (id) => ({ channel: "pipe", id, kind: "private" }),
      send: async (chat, part, { config, fetch }) => void (await fetch(config.url + "/to/" + chat.id + (part.replaces ? "/" + part.replaces : ""))),
      sendFile: async (chat, file, { config, fetch }) =>
        ({ form: await (await fetch(config.url + "/upload/" + file.name + "/" + file.bytes.length)).text() }),
      previews: {
        isOn: () => true,
        show: async (chat, part, draft, { config, fetch }) => (await fetch(config.url + "/preview"), "p1"),
        retract: async () => {},
      },
      async poll(cursor, { receive }) {
        const from = { chat: { channel: "pipe", id: "ada", kind: "private" }, sender: { id: "ada", name: "Ada" } };
        await receive({ ...from, type: "command", key: cursor, line: "whoami" });
        return { status: "polled", cursor: cursor + "+" };
      },
      download: (ref, { config, fetch, signal }) => fetch(config.url + ref, { signal }),
    });
    bot.registerWebhook({
      path: "pipe",
      auth: { variable: "PIPE_TOKEN" },
      handle: (body, { receive }) => receive(JSON.parse(body)),
    });`;
  const permissions = {
    channels: ["pipe"],
    routes: ["pipe"],
    secrets: ["PIPE_TOKEN"],
    network: [{ config: "url" }],
  };
  await install(
    bot,
    written({ id: "pipe", permissions, setup, more: "config: z.object({ url: z.url().optional() })" }),
  );
  const post = async (channel, id, more) => {
    const from = { chat: { channel, id, kind: "private" }, sender: { id, name: "Ada" } };
    const body = JSON.stringify({
      type: "message",
      key: "1",
      text: "Hi.",
      sentAt: 1,
      addressed: true,
      ...from,
      ...more,
    });
    return (
      await bot.fetch("/webhooks/pipe", {
        method: "POST",
        headers: { authorization: "token-of-the-pipe" },
        body,
      })
    ).status;
  };

  expect([await post("telegram", "1"), await post("pipe", "ada", { text: 7 })]).toEqual([503, 400]);
  expect(await post("pipe", "ada", { attachments: [{ kind: "file", ref: "/file", name: "a.txt" }] })).toBe(
    200,
  );
  await until(() => expect(platform.paths).toEqual(["/file", "/to/ada"]));
  expect(bot.model.requests).toHaveLength(1);
  expect(JSON.stringify(bot.model.requests[0].body)).toMatch(/This is a private pipe.*Words in a file/);

  bot.model.respond(() => ({ text: "a slow answer ".repeat(12), chunkChars: 14, chunkDelayMs: 150 }));
  await post("pipe", "ada", { key: "2" });
  await until(() => expect(platform.paths).toEqual(expect.arrayContaining(["/preview", "/to/ada/p1"])));

  bot.model.respond(obedient);
  const calls = [
    ["workspace_write", { path: "b.txt", content: "four" }],
    ["send_file", { path: "b.txt" }],
  ];
  await post("pipe", "ada", { key: "3", text: JSON.stringify(calls) });
  await until(() => expect(bot.model.requests.at(-1).messages.at(-1).text).toContain("parcel"));
  expect(platform.paths).toContain("/upload/b.txt/4");

  await bot.settled("pipe:ada");
  await bot.restart({ PIPE_TOKEN: undefined });
  platform.paths.length = 0;
  expect(await bot.api("POST", "/channels/pipe/poll", { cursor: "4" })).toMatchObject({ cursor: "4+" });
  await until(() => expect(platform.paths).toEqual(["/to/ada"]));
});

test("a bot with no Worker Loader says how else to add a plugin", async () => {
  const bot = await startApi({ loader: false });
  await expect(upload(bot, forged({}))).rejects.toMatchObject({
    status: 501,
    fix: expect.stringContaining("--bundle"),
  });
  expect(await bot.ask("hello")).toBe("echo: hello");
});
