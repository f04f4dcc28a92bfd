import { expect, test } from "vitest";
import { MODEL_KEY, OWNER, startBot } from "./harness.ts";

test("S25: a bad change is refused with its path and a likely fix, and the last good settings keep serving", async () => {
  const bot = await startBot({ settings: { name: "Kept" } });
  const refusal = async (patch) => {
    const { status, error } = await bot.api("PATCH", "/settings", patch);
    expect(status).toBe(400);
    return error.message;
  };
  expect(await refusal({ agent: { maxStep: 5 } })).toMatch(/agent\.maxStep .*Did you mean maxSteps\?/);
  expect(await refusal({ temprature: 0.5 })).toMatch(/temprature .*no such setting/);
  expect(await refusal({ providers: { home: { type: "openai-compatible" } } })).toContain(
    "providers.home.baseUrl",
  );
  expect(await refusal({ owners: ["@someone"] })).toContain("telegram:12345");

  await bot.restart();
  await bot.ask("hello");
  expect(bot.model.requests[0].system).toContain("You are Kept");
});

test("S26: settings that are read, changed in one place and saved keep their secrets and other values", async () => {
  const bot = await startBot({
    settings: {
      context: { maxTokens: 5000 },
      providers: { "openai-compatible": { headers: { "x-team": "a-secret-header" } } },
    },
  });
  const { settings } = await bot.api("GET", "/settings");
  expect(JSON.stringify(settings)).not.toMatch(
    new RegExp(`${MODEL_KEY}|a-secret-header|${bot.telegram.token}`),
  );
  const after = await bot.api("PATCH", "/settings", { ...settings, name: "Renamed" });
  expect(after.settings).toEqual({ ...settings, name: "Renamed" });
  expect(await bot.ask("hello")).toBe("echo: hello");
  expect(bot.model.requests[0].headers["x-team"]).toBe("a-secret-header");
});

test("variables are read as people type them, and saved changes win over them until they are discarded", async () => {
  const variables = {
    NAHIDA_OWNERS: " telegram:1， telegram:2, ",
    NAHIDA_ACCESS: "Open ",
    NAHIDA_AGENT_SILENT_REPLIES: "no",
    NAHIDA_AGENT_MAXSTEPS: "3",
  };
  const bot = await startBot({ variables, settings: { access: "allowlist" } });
  expect((await bot.api("GET", "/settings")).settings).toMatchObject({
    owners: ["telegram:1", "telegram:2"],
    access: "allowlist",
    agent: { silentReplies: false },
  });
  expect((await bot.api("DELETE", "/settings")).settings.access).toBe("open");
  expect((await bot.api("GET", "/status")).problems).toEqual([
    expect.stringContaining("Did you mean NAHIDA_AGENT_MAX_STEPS?"),
  ]);
});

test("a bad variable is named, and messages are left with Telegram until it is mended", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "public" } });
  const { status, error } = await bot.api("GET", "/status");
  expect([status, error.code]).toEqual([503, "settings"]);
  expect(error.message).toMatch(/access \(from NAHIDA_ACCESS\).*pairing/);
  const update = bot.telegram.message({ from: OWNER, text: "hello" });
  expect(await bot.post(update)).toBe(503);

  await bot.api("PATCH", "/settings", { access: "pairing" });
  expect(await bot.post(update)).toBe(200);
  expect(await bot.replies(1)).toEqual(["echo: hello"]);
});

test("under another secret key the bot serves nobody until the saved settings are discarded", async () => {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open" }, settings: { access: "allowlist" } });
  await bot.restart({ NAHIDA_SECRET_KEY: "a-key-that-sealed-nothing" });
  expect(await bot.post(bot.telegram.message({ from: 2, text: "hello" }))).toBe(503);
  expect((await bot.api("GET", "/status")).error.fix).toContain("nahida config rollback 0");
  expect(await bot.api("POST", "/settings/rollback", { version: 0 })).toMatchObject({
    status: 200,
    version: 2,
  });
  expect(await bot.ask("hello")).toBe("echo: hello");
});

test("the OpenAPI document describes each route, and failures share one shape", async () => {
  const bot = await startBot();
  const { paths } = await bot.api("GET", "/openapi.json");
  expect(Object.keys(paths["/settings"])).toEqual(["get", "patch", "delete"]);
  expect(paths["/channels/{id}/poll"].post.parameters).toMatchObject([{ name: "id", in: "path" }]);
  expect(await bot.api("GET", "/nothing")).toMatchObject({ status: 404, error: { code: "not_found" } });
  expect(await bot.api("POST", "/setup", { url: "ftp://x" })).toMatchObject({
    status: 400,
    error: { code: "invalid" },
  });
});

test("the cron trigger clears requests that have expired", async () => {
  const bot = await startBot();
  await bot.ask("hello", { from: 2 });
  await bot.ask("hello", { from: 3 });
  await bot.d1("UPDATE requests SET expires_at = 1 WHERE subject = 'telegram:2'");
  await bot.runtime.triggerCron();
  expect(await bot.d1("SELECT subject FROM requests")).toEqual([{ subject: "telegram:3" }]);
});

test("a saved change can be rolled back", async () => {
  const bot = await startBot({ settings: { name: "First" } });
  await bot.api("PATCH", "/settings", { name: "Second", access: "open" });
  expect(await bot.api("POST", "/settings/rollback", { version: 1 })).toMatchObject({
    version: 3,
    settings: { name: "First", access: "pairing" },
  });
  expect(await bot.api("POST", "/settings/rollback", { version: 9 })).toMatchObject({ status: 404 });
});
