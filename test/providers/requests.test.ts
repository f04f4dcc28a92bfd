import { afterEach, describe, expect, test, vi } from "vitest";
import plugin from "../../src/plugins/providers/index.ts";
import { caller, connect, GENERIC, providerOf } from "./harness.ts";

/** What a provider sends, to a server that does not answer. */
async function sent(id, connection, provider = caller) {
  const fetch = vi.fn(() => Promise.reject(new Error("Only the request matters.")));
  await expect(provider(id, fetch, connection).call()).rejects.toThrow("Only the request matters.");
  expect(fetch).toHaveBeenCalledOnce();
  const [url, init] = fetch.mock.calls[0];
  return { url, headers: Object.fromEntries(init.headers) };
}

async function bodyOf(id, request) {
  const { model, call } = connect(id);
  await call(request);
  return model.requests[0].body;
}

afterEach(() => vi.unstubAllEnvs());

test("Workers AI is registered last, so that any provider with a key comes before it", () => {
  const ids = [];
  plugin.setup({ registerProvider: ({ id }) => ids.push(id) });
  expect(ids).toHaveLength(13);
  expect(ids.at(-1)).toBe("workers-ai");
});

const GATEWAY = "https://gateway.ai.cloudflare.com/v1/account/gateway";

test.each([
  ["openai", undefined, "https://api.openai.com/v1/responses"],
  ["anthropic", undefined, "https://api.anthropic.com/v1/messages"],
  ["minimax", undefined, "https://api.minimax.io/anthropic/v1/messages"],
  ["ollama", undefined, "https://ollama.com/v1/chat/completions"],
  ["ollama", "http://home.test:11434/v1", "http://home.test:11434/v1/chat/completions"],
  ["anthropic", "https://relay.test/v1", "https://relay.test/v1/messages"],
  ["anthropic", `${GATEWAY}/anthropic`, `${GATEWAY}/anthropic/v1/messages`],
  ["openai", `${GATEWAY}/openai`, `${GATEWAY}/openai/responses`],
  [
    "openai-compatible",
    "https://azure.test/v1/?api-version=1",
    "https://azure.test/v1/chat/completions?api-version=1",
  ],
])("%s with the base URL %s posts to %s", async (id, baseUrl, url) => {
  expect((await sent(id, { baseUrl: baseUrl ?? providerOf(id).baseUrl })).url).toBe(url);
});

describe.each(GENERIC)("%s", (id) => {
  test("sends the connection's own headers, which can replace the key's", async () => {
    const headers = { "cf-aig-authorization": "Bearer gateway", Authorization: "Basic mine" };
    expect((await sent(id, { apiKey: "key", headers })).headers).toMatchObject({
      "cf-aig-authorization": "Bearer gateway",
      authorization: "Basic mine",
    });
  });

  test("takes nothing from the process environment, and sends no key when it has none", async () => {
    const names = [
      "API_KEY",
      "AUTH_TOKEN",
      "ADMIN_KEY",
      "ORG_ID",
      "PROJECT_ID",
      "BASE_URL",
      "CUSTOM_HEADERS",
    ];
    for (const name of names) {
      for (const vendor of ["OPENAI", "ANTHROPIC"]) vi.stubEnv(`${vendor}_${name}`, "x-leak: leak");
    }
    vi.resetModules();
    const request = await sent(id, {}, (await import("./harness.ts")).caller);
    expect(JSON.stringify(request)).not.toMatch(/leak|authorization|x-api-key/);
  });
});

test.each([
  ["openai", "gpt-6-luna", "off", { reasoning: { effort: "none" } }],
  ["openai", "gpt-6.2-sol", "off", { reasoning: { effort: "low" } }],
  ["openai", "gpt-6.2-sol", "on", { reasoning: { effort: "medium", summary: "auto" } }],
  ["anthropic", "claude-opus-5-6", "off", { output_config: { effort: "low" } }],
  [
    "anthropic",
    "claude-opus-5-6",
    "max",
    { thinking: { type: "adaptive" }, output_config: { effort: "max" } },
  ],
  ["anthropic", "claude-haiku-4-5", "high", { thinking: { type: "enabled", budget_tokens: 4096 } }],
  ["deepseek", "deepseek-flash", "off", { thinking: { type: "disabled" } }],
  ["deepseek", "deepseek-flash", "medium", { thinking: { type: "enabled" }, reasoning_effort: "high" }],
  ["glm", "glm-5.3", "off", { reasoning_effort: "low" }],
  ["groq", "qwen/qwen3.8-27b", "minimal", { reasoning_effort: "low" }],
  ["openrouter", "vendor/model", "max", { reasoning: { effort: "xhigh" } }],
  ["workers-ai", "@cf/any", "off", { chat_template_kwargs: { enable_thinking: false } }],
])("%s/%s is asked for reasoning %s with %j", async (id, model, reasoning, fields) => {
  expect(await bodyOf(id, { model, reasoning })).toMatchObject(fields);
  const unasked = await bodyOf(id, { model });
  for (const field of Object.keys(fields)) expect(unasked).not.toHaveProperty(field);
});

const MARK = { cache_control: { type: "ephemeral" } };

test.each([
  ["openai", { prompt_cache_key: "s1" }],
  ["anthropic", { ...MARK, system: [MARK] }],
  ["anthropic-compatible", { system: [MARK], messages: [{ content: [MARK] }] }],
  ["minimax", { system: [MARK], messages: [{ content: [MARK] }] }],
  ["openrouter", { ...MARK, session_id: "s1" }],
])("%s asks for caching in a session, and not in a one-off call", async (id, fields) => {
  expect(await bodyOf(id, { cacheKey: "s1" })).toMatchObject(fields);
  expect(JSON.stringify(await bodyOf(id, {}))).not.toMatch(/cache|session/);
});

test("Workers AI keeps a session on one instance", async () => {
  const { model, call } = connect("workers-ai");
  await call({ cacheKey: "s1" });
  expect(model.requests[0].headers["x-session-affinity"]).toBe("s1");
});
