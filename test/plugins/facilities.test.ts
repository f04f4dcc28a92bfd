import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { call, OWNER, startBot, until } from "../bot/harness.ts";
import { startWith } from "./harness.ts";

const denied = expect.stringMatching(/^PermissionDenied: /);
const invalid = (words) => expect.stringMatching(new RegExp(`^InputError: .*${words}`, "s"));

test("storage is one plugin's alone, the same in every handler, and bounded", async () => {
  const bot = await startWith(["able", "other"]);
  await bot.as(2, "able", ["store.put", "a%1", { n: [1] }], ["store.put", "ab", null], ["store.put", "b", 2]);
  await bot.alone("able", ["blobs.put", "b", { bytes: 1_000_000 }]);
  expect(
    await bot.alone("able", ["store.get", "a%1"], ["store.list", "a%"], ["store.list"], ["blobs.get", "b"]),
  ).toEqual([{ n: [1] }, ["a%1"], ["a%1", "ab", "b"], "1000000 bytes of 7"]);
  expect(await bot.alone("other", ["store.get", "b"], ["blobs.list"], ["store.delete", "b"])).toEqual([
    null,
    [],
    null,
  ]);
  expect(await bot.alone("able", ["store.get", "b"])).toEqual([2]);

  expect(
    await bot.alone(
      "able",
      ["store.put", "", 1],
      ["store.put", "k"],
      ["store.put", "k", "天".repeat(40_000)],
      ["blobs.put", "k", { bytes: 1_000_001 }],
    ),
  ).toEqual([invalid("A key"), invalid("JSON"), invalid("100000 bytes"), invalid("R2 bucket")]);
  const puts = [1, 2, 3, 4, 5].map((key) => ["blobs.put", `k${key}`, { bytes: 1_000_000 }]);
  expect((await bot.alone("able", ...puts)).filter(Boolean)).toEqual([invalid("full"), invalid("full")]);
  expect(await bot.alone("able", ["blobs.put", "b", { bytes: 999_999 }])).toEqual([null]);

  await bot.d1(`WITH RECURSIVE keys(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM keys WHERE n < 1000)
    INSERT INTO plugin_data SELECT 'other', 'value', 'k' || n, 1, NULL, '1' FROM keys`);
  expect(await bot.alone("other", ["store.put", "new", 1], ["store.put", "k1", "longer"])).toEqual([
    invalid("full"),
    null,
  ]);
});

test("with a bucket a blob may be large, and one that is replaced or deleted leaves no object", async () => {
  const bot = await startWith(["able"], { bucket: true });
  const bucket = await bot.runtime.miniflare.getR2Bucket("BLOBS");
  await bot.alone("able", ["blobs.put", "big", { bytes: 5 }]);
  await bot.alone("able", ["blobs.put", "big", { bytes: 6_000_000 }]);
  expect(await bot.alone("able", ["blobs.get", "big"])).toEqual(["6000000 bytes of 7"]);
  expect((await bucket.list()).objects).toHaveLength(1);
  await bot.alone("able", ["blobs.delete", "big"]);
  expect((await bucket.list()).objects).toEqual([]);
});

test("send reaches what is declared, once for a key, and within a caller's rights", async () => {
  const bot = await startWith(["able"]);
  await bot.ask("hi", { from: 2 });
  const twice = ["send", "owners", "**news**", { key: "k" }];
  expect(
    await bot.alone("able", twice, twice, ["send", "telegram:99", "x"], ["send", "telegram:3", "x"]),
  ).toEqual([null, null, invalid("no chat"), denied]);
  expect(await bot.as(2, "able", ["send", "owners", "spam"], ["send", "telegram:2", "to myself"])).toEqual([
    denied,
    null,
  ]);
  expect(await bot.as(OWNER, "able", ["send", "telegram:2", "from the owner"])).toEqual([null]);
  expect(await bot.replies(4, 2)).toEqual(["echo: hi", "to myself", "done", "from the owner"]);
  expect(await bot.replies(2)).toEqual(["news", "done"]);
});

test("askModel counts against the caller or the plugin, and calls side by side cannot pass a cap", async () => {
  const bot = await startWith(["able"], { settings: { spending: { pluginTokens: 1500, personTokens: 1 } } });
  const ask = ["askModel", { prompt: "why" }];
  const answer = expect.objectContaining({ text: "echo: why", model: "openai-compatible/test-model" });
  expect(await bot.as(2, "able", ask, ask)).toEqual([answer, expect.stringContaining("person cap")]);

  bot.model.respond(() => ({ text: "echo: why", delayMs: 300 }));
  const results = await bot.alone("able", ask, ask, ask, ask, ["askModel", { prompt: " " }]);
  const answers = results.filter((result) => result.text);
  expect(answers).toEqual([answer, answer]);
  expect(results.filter((result) => /daily cap/.test(result))).toHaveLength(2);
  expect(results.at(-1)).toEqual(invalid("prompt"));
  const used = answers.reduce((sum, { usage }) => sum + usage.input + usage.output, 0);
  expect(await bot.d1("SELECT calls, counted FROM usage WHERE person = 'plugin able'")).toEqual([
    { calls: 2, counted: used },
  ]);
  expect(await bot.d1("SELECT bot - (SELECT total(counted) FROM usage) AS gap FROM totals")).toEqual([
    { gap: 0 },
  ]);

  await bot.change({ spending: { pluginTokens: null, botTokens: used } });
  expect(await bot.alone("able", ask)).toEqual([expect.stringContaining("daily cap")]);
});

test("what is not declared, or not the caller's, is refused and audited, up to a bound", async () => {
  const bot = await startWith(["able", "bare"], { variables: { ABLE_KEY: "key-of-the-able-plugin" } });
  let reached = 0;
  const elsewhere = createServer((_, response) => response.end(String(++reached)));
  const redirecting = createServer((_, response) =>
    response.writeHead(307, { location: `http://127.0.0.1:${elsewhere.address().port}/` }).end(),
  );
  for (const server of [elsewhere, redirecting]) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
  }
  const [fact] = await bot.as(OWNER, "able", ["memory.write", "The owner's secret."]);
  const attempts = {
    [`network 127.0.0.1:${elsewhere.address().port}`]: [
      "fetch",
      `http://127.0.0.1:${elsewhere.address().port}`,
    ],
    "secrets TELEGRAM_BOT_TOKEN": ["secret", "TELEGRAM_BOT_TOKEN"],
    "services workspace:write:shared": ["workspace.write", " shared /x.md", "x"],
    "services workspace:write:instructions": ["workspace.write", "./user.md", "x"],
    "services nodes:manage": ["nodes.list"],
    "memory.get, for this caller": ["memory.get", fact.id],
    "memory.write, for this caller": ["memory.write", "x", "shared"],
  };
  expect(await bot.as(2, "able", ...Object.values(attempts))).toEqual(
    Object.keys(attempts).map(() => denied),
  );
  await until(async () => {
    const entries = await bot.audited("plugin.denied", "able");
    expect(entries.map(({ detail }) => detail.needed).sort()).toEqual(Object.keys(attempts).sort());
    expect(entries[0]).toMatchObject({ actor: "telegram:2", session: "telegram:2" });
  });
  expect(await bot.as(2, "able", ["secret", "ABLE_KEY"], ["workspace.write", "mine.md", "x"])).toEqual([
    "key-of-the-able-plugin",
    null,
  ]);

  const many = Array.from({ length: 20 }, () => [
    ["store.get", "k"],
    ["askModel", { prompt: "x" }],
  ]).flat();
  expect(await bot.alone("bare", ...many)).toEqual(many.map(() => denied));
  await until(async () => expect(await bot.audited("plugin.denied", "bare")).toHaveLength(30));
  await bot.restart();
  await bot.alone("bare", ["blobs.list"]);

  const url = `http://127.0.0.1:${redirecting.address().port}`;
  await bot.change({ plugins: { able: { mirror: url } } });
  expect(await bot.alone("able", ["fetch", url, { redirect: "follow" }])).toEqual([denied]);
  expect(reached).toBe(0);
  await until(async () => expect(await bot.audited("plugin.denied", "able")).toHaveLength(8));
  expect(await bot.audited("plugin.denied", "bare")).toHaveLength(30);
});

test("a webhook needs its secret, has its rate, and is off with its plugin", async () => {
  const bot = await startWith(["bare"]);
  expect((await bot.hook("bare", "[]", "wrong")).status).toBe(401);
  expect((await bot.hook("bare", "")).status).toBe(400);
  expect((await bot.hook("able", "[]")).status).toBe(503);
  const responses = await Promise.all(Array.from({ length: 9 }, () => bot.hook("bare", "[]")));
  const limited = responses.filter(({ status }) => status === 429);
  expect(limited).toHaveLength(2);
  expect(Number(limited[0].headers.get("retry-after"))).toBeGreaterThan(0);
  expect(bot.told("results")).toHaveLength(7);
});

test("config comes from variables and settings, and its secrets reach that plugin alone", async () => {
  const token = "token-of-the-able-plugin";
  const bot = await startWith(["able", "other"], { variables: { NAHIDA_PLUGIN_ABLE_GREETING: "hi" } });
  await bot.change({ plugins: { able: { token } } });
  expect(await bot.alone("able", ["config"])).toMatchObject([{ greeting: "hi", token }]);
  const seen = [
    await bot.alone("other", ["config"]),
    await bot.api("GET", "/settings"),
    await bot.d1("SELECT * FROM settings"),
  ];
  expect(JSON.stringify(seen)).not.toContain(token);
  expect(await bot.api("PATCH", "/settings", { plugins: { abel: { token } } })).toMatchObject({
    status: 400,
  });

  // A deployment without that plugin.
  const [{ sealed }] = await bot.d1("SELECT sealed FROM settings ORDER BY version DESC LIMIT 1");
  const without = await startBot({ settings: { name: "Other" } });
  await without.d1("INSERT INTO settings (version, sealed, saved_at) VALUES (2, ?, 0)", sealed);
  const shown = await without.api("GET", "/settings");
  expect(shown).toMatchObject({ status: 200, version: 2 });
  expect(JSON.stringify(shown)).not.toContain(token);
  expect(await without.ask("hi")).toBe("echo: hi");
});

test("past 24 tools of added plugins, the prompt has their names alone, and they can still be called", async () => {
  const bot = await startWith(["able"]);
  bot.model.respond((request) =>
    request.messages.length === 1
      ? call("tool_call", { name: "crowd_29", input: "{}" })
      : request.messages.at(-1).text,
  );
  await bot.change({ plugins: { able: { crowds: true } } });
  expect(await bot.ask("count")).toBe("sheep 29");
  const [{ system, tools }] = bot.model.requests;
  expect(system).toContain("crowd_28, crowd_29");
  expect(JSON.stringify(tools)).toContain("workspace_read");
  expect(JSON.stringify(tools)).not.toContain("crowd_");
});
