import { expect, test } from "vitest";
import { readStatus } from "../../src/api/routes/setup.ts";
import { WrongTokens } from "../../src/worker/wrong-tokens.ts";
import { ADMIN_TOKEN } from "../bot/harness.ts";
import { startApi } from "./harness.ts";

const BEARER = { authorization: `Bearer ${ADMIN_TOKEN}` };
const OWN_PAGE = { "x-nahida-request": "1", "sec-fetch-site": "same-origin" };

async function statusOf(bot, method, path, headers) {
  const response = await bot.fetch(`/api/v1${path}`, { method, headers });
  await response.arrayBuffer();
  return response.status;
}

async function logIn(bot) {
  const response = await bot.fetch("/api/v1/login", { method: "POST", headers: BEARER });
  await response.arrayBuffer();
  const header = response.headers.get("set-cookie");
  expect(header).toMatch(/; HttpOnly; SameSite=Strict/);
  expect(header).not.toContain(ADMIN_TOKEN);
  return header.split(";")[0];
}

test("the OpenAPI document has every route that is defined, and none is open without the token", async () => {
  const bot = await startApi();
  const { paths } = await bot.api("GET", "/openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, "1")]),
  );
  const defined = Object.values(import.meta.glob("../../src/api/routes/*.ts", { eager: true }))
    .flatMap(Object.values)
    .filter((exported) => exported.method && exported.path);
  expect(defined.length).toBeGreaterThan(60);
  const unserved = defined.filter(({ method, path }) => !paths[path.replace(/:(\w+)/g, "{$1}")]?.[method]);
  expect(unserved.map(({ method, path }) => `${method} ${path}`)).toEqual([]);
  const cookie = await logIn(bot);
  expect(await statusOf(bot, "DELETE", "/login", { cookie, ...OWN_PAGE })).toBe(200);
  for (const [method, path] of [...routes, ["GET", "/openapi.json"]]) {
    const statuses = await Promise.all(
      [{}, { authorization: "Bearer wrong" }, { cookie, ...OWN_PAGE }].map((headers) =>
        statusOf(bot, method, path, headers),
      ),
    );
    expect(statuses, `${method} ${path}`).toEqual([401, 401, 401]);
  }
});

test("a login cookie works from the bot's own pages, outlasts a restart and ends with the admin token", async () => {
  const bot = await startApi();
  const cookie = await logIn(bot);
  expect(await statusOf(bot, "GET", "/status", { cookie })).toBe(200);
  expect(await statusOf(bot, "DELETE", "/settings", { cookie, ...OWN_PAGE })).toBe(200);
  expect(await statusOf(bot, "DELETE", "/settings", { cookie })).toBe(403);
  expect(await statusOf(bot, "GET", "/status", { cookie, "sec-fetch-site": "same-site" })).toBe(403);
  expect(await statusOf(bot, "POST", "/login", { cookie, ...OWN_PAGE })).toBe(401);
  expect(await statusOf(bot, "GET", "/status", { cookie: cookie.replace(/\.1/, ".2") })).toBe(401);

  const response = await bot.fetch("/api/v1/login", { headers: { cookie } });
  expect(await response.json()).toEqual({ done: true });
  expect(response.headers.get("content-security-policy")).toContain("default-src 'none'");
  expect(response.headers.get("cache-control")).toBe("no-store");

  // A local cookie's name has the port in it.
  const moved = () => cookie.replace(/^nahida\d+/, `nahida${new URL(bot.runtime.url).port}`);
  await bot.restart();
  expect(await statusOf(bot, "GET", "/status", { cookie: moved() })).toBe(200);
  await bot.restart({ NAHIDA_ADMIN_TOKEN: "another-admin-token-for-the-tests" });
  expect(await statusOf(bot, "GET", "/status", { cookie: moved() })).toBe(401);
});

test("guessing shuts out the guesser's address, and neither another address nor a login", async () => {
  const bot = await startApi();
  const cookie = await logIn(bot);
  const stranger = { "cf-connecting-ip": "203.0.113.7" };
  for (let guess = 0; guess < 10; guess++)
    expect(await statusOf(bot, "POST", "/login", { ...stranger, authorization: `Bearer ${guess}` })).toBe(
      401,
    );
  expect(await statusOf(bot, "GET", "/status", { ...stranger, ...BEARER })).toBe(429);
  expect(await statusOf(bot, "GET", "/status", { ...stranger, cookie })).toBe(200);
  expect(await bot.call(readStatus)).toMatchObject({ claimed: true });

  // A page of any origin may call /v1, by the token alone. What it guesses there leaves the API open.
  const page = { "cf-connecting-ip": "203.0.113.8", origin: "https://chat.example" };
  async function fromPage(path, headers, method = "GET") {
    const response = await bot.fetch(path, { method, headers: { ...page, ...headers } });
    await response.arrayBuffer();
    const allowed = (what) => response.headers.get(`access-control-allow-${what}`);
    expect(allowed("credentials")).toBeNull();
    return [response.status, allowed("origin"), allowed("headers")];
  }
  const asking = {
    "access-control-request-method": "POST",
    "access-control-request-headers": "authorization",
  };
  expect(await fromPage("/v1/chat/completions", asking, "OPTIONS")).toEqual([204, "*", "authorization"]);
  expect(await fromPage("/api/v1/login", asking, "OPTIONS")).toEqual([401, null, null]);
  expect(await fromPage("/v1/models", BEARER)).toEqual([200, "*", null]);
  expect(await fromPage("/v1/models", { cookie, ...OWN_PAGE })).toEqual([401, "*", null]);
  for (let guess = 0; guess < 10; guess++) await fromPage("/v1/models", { authorization: `Bearer ${guess}` });
  expect(await fromPage("/v1/models", BEARER)).toEqual([429, "*", null]);
  expect(await fromPage("/api/v1/status", BEARER)).toEqual([200, null, null]);
});

test("the count of wrong tokens takes an IPv6 network for one address, and runs out", () => {
  const wrong = new WrongTokens();
  for (let guess = 0; guess < 10; guess++) wrong.add(`2001:db8::${guess}`, `${guess}`, 0);
  expect(wrong.waitMs("2001:db8::ff", 1000)).toBe(299_000);
  expect(wrong.waitMs("2001:db8:0:1::1", 1000)).toBe(0);
  expect(wrong.waitMs("2001:db8::ff", 300_000)).toBe(0);
});
