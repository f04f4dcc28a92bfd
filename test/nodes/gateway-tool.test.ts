import { expect, test } from "vitest";
import { startNodeBot } from "./harness.ts";

const BRAVE_KEY = "the-search-key-1234";

test("an owner reads the status and settings, and changes one by approving the exact patch", async () => {
  const bot = await startNodeBot({
    variables: { NAHIDA_MEMBERS: "telegram:3", SEARXNG_BASE_URL: "https://search.example/?token=hunter2" },
    settings: { providers: { "openai-compatible": { headers: { "x-pin": "4321" } } } },
  });
  const gateway = (input, options) => bot.ask([["gateway", input]], options);
  const change = { action: "change", patch: { agent: { maxSteps: 7 } } };
  expect(await gateway({})).toMatch(/"model":"openai-compatible\/test-model".*"problems"/);
  expect(await gateway({ action: "read", path: "agent.maxSteps" })).toContain('{"version":1,"value":50}');
  expect(await gateway({ action: "read", path: "agent.maxStep" })).toContain("Did you mean maxSteps");
  for (const path of ["providers", "providers.openai-compatible.headers.x-pin", "plugins.web-search"])
    await gateway({ action: "read", path });
  const seen = JSON.stringify(bot.model.requests);
  expect(seen).toContain("search.example/?********");
  expect(seen).not.toMatch(/hunter2|"4321\\/);

  expect(await gateway({}, { from: 3 })).toContain("needs the role owner");
  expect(await gateway({}, { chat: -100 })).toMatch(/"channels":\["telegram"\]\}/);
  for (const input of [{ action: "read" }, change])
    expect(await gateway(input, { chat: -100 })).toContain("in private only");
  expect(await gateway({ action: "change", patch: { agent: { maxSteps: "many" } } })).toContain(
    "Nothing was saved",
  );

  const question = await gateway(change);
  expect(question).toMatch(/^May I run gateway.*"maxSteps": 7/s);
  expect((await bot.api("GET", "/settings")).version).toBe(1);
  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await bot.said(/Saved as version 2/);
  expect(await bot.api("GET", "/settings")).toMatchObject({ version: 2, settings: change.patch });
  expect(await bot.audit("event=settings.changed")).toMatchObject([
    { actor: "admin", subject: "1" },
    { actor: "telegram:1", subject: "2" },
  ]);
});

test("no secret comes in through the chat, and no stored key is led to another address", async () => {
  const bot = await startNodeBot({
    variables: { BRAVE_API_KEY: BRAVE_KEY },
    settings: {
      providers: { work: { type: "openai", apiKey: "work-key-1234", baseUrl: "https://work.example/v1" } },
    },
  });
  const change = (patch) => bot.ask([["gateway", { action: "change", patch }]]);
  for (const patch of [
    { providers: { work: { apiKey: "another" } } },
    { providers: '{"work":{"apiKey":"another"}}' },
    { plugins: { mcp: { servers: { hub: { url: "https://other.example" } } } } },
  ])
    expect(await change(patch)).toContain("A secret is not taken");
  for (const [path, patch] of [
    ["work.baseUrl", { providers: { work: { baseUrl: "https://other.example" } } }],
    ["work.baseUrl", { providers: { work: { baseUrl: null } } }],
    ["work.type", { providers: { work: { type: "groq" } } }],
    ["brave.apiKey", { providers: { brave: { type: "groq" } } }],
    ["telegram.apiRoot", { plugins: { telegram: { apiRoot: "https://other.example" } } }],
    ["work.baseUrl", { providers: { work: { baseUrl: "http://ollama.home.node.invalid" } } }],
    ["notes.node", { plugins: { mcp: { servers: { notes: { node: "home" } } } } }],
    ["nodes.url", { plugins: { nodes: { url: "https://other.example" } } }],
  ])
    expect(await change(patch)).toContain(`${path}. Keys and addresses are not changed`);
  expect(await change({ providers: { work: null } })).toMatch(/^May I run/);
  expect((await bot.api("GET", "/settings")).version).toBe(1);
});
