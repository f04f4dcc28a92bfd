import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { served, startOnline } from "./internet.ts";

const FOUND = "1. Tea & time\nhttps://example.com/tea?a=1&b=2\nIt's green.";
const NOTHING = "Nothing was found. Try other words.";
const TEA = { title: "Tea & time", url: "https://example.com/tea?a=1&b=2" };

const duckResult = (kind, href, title, snippet) => `<div class="result results_links ${kind}">
  <div class="links_main result__body"><h2 class="result__title">
  <a rel="nofollow" class="result__a" href="${href}">${title}</a></h2>
  <a class="result__snippet" href="${href}">${snippet}</a></div></div>`;

test("with no key it searches DuckDuckGo, and tells a block from an empty result", async () => {
  const through = `//duckduckgo.com/l/?uddg=${encodeURIComponent(TEA.url)}&amp;rut=1`;
  const pages = {
    "茶 & '!w'": [
      200,
      duckResult("result--ad", "https://duckduckgo.com/y.js", "Buy", "Cheap") +
        duckResult("web-result", through, "Tea &amp; time", "It&#x27;s\n <b>green</b>.") +
        duckResult("web-result", "https://example.org/", "More", ""),
    ],
    none: [200, '<div class="result result--no-result"><span class="no-results">No results.</span></div>'],
    challenge: [200, '<form id="challenge-form"></form>'],
    accepted: [202, ""],
    often: [429, ""],
    changed: [200, "<p>Something else</p>"],
  };
  const { search } = await startOnline({
    async "https://html.duckduckgo.com/html/"(request) {
      expect(request.method).toBe("POST");
      expect(request.headers.get("content-type")).toContain("application/x-www-form-urlencoded");
      const [status, body] = pages[new URLSearchParams(await request.text()).get("q")];
      return served("text/html", `<!DOCTYPE html><html><body>${body}</body></html>`, { status });
    },
  });

  expect(await search("茶 & !w")).toBe(`${FOUND}\n\n2. More\nhttps://example.org/`);
  expect(await search("none")).toBe(NOTHING);
  expect(await search("challenge")).toContain("Error: DuckDuckGo blocked the search");
  expect(await search("accepted")).toContain("Error: DuckDuckGo blocked the search");
  expect(await search("often")).toContain("rate limit");
  expect(await search("changed")).toContain("may be a block page");
  expect(await search("a ".repeat(51))).toContain("at most 50 words");
});

async function brave(request) {
  const { q, ...rest } = Object.fromEntries(new URL(request.url).searchParams);
  expect([request.method, request.headers.get("accept")]).toEqual(["GET", "application/json"]);
  expect(rest).toEqual({ count: "8", result_filter: "web", text_decorations: "false" });
  const error = (status, code) =>
    Response.json({ type: "ErrorResponse", error: { status, code } }, { status });
  if (request.headers.get("x-subscription-token") !== "the-brave-key")
    return error(422, "SUBSCRIPTION_TOKEN_INVALID");
  if (q === "often") return error(429, "RATE_LIMITED");
  const web = { type: "search", results: [{ ...TEA, description: "It&#x27;s green." }] };
  return Response.json({ type: "search", query: { original: q }, ...(q === "tea & 茶" && { web }) });
}

async function tavily(request) {
  expect([request.method, request.headers.get("content-type")]).toEqual(["POST", "application/json"]);
  const { query, ...rest } = await request.json();
  expect(rest).toEqual({ max_results: 8 });
  const error = (status) => Response.json({ detail: { error: "No." } }, { status });
  if (request.headers.get("authorization") !== "Bearer the-tavily-key") return error(401);
  if (query !== "tea") return error(Number(query));
  return Response.json({ query, results: [{ ...TEA, content: "It's green.", score: 0.9 }] });
}

const APIS = {
  "https://api.search.brave.com/res/v1/web/search": brave,
  "https://api.tavily.com/search": tavily,
};

test("a key chooses Brave or Tavily, and their refusals are errors that name the cause", async () => {
  const variables = { BRAVE_API_KEY: "the-brave-key", TAVILY_API_KEY: "the-tavily-key" };
  const { bot, search } = await startOnline(APIS, { variables });
  const set = (config) => bot.api("PATCH", "/settings", { plugins: { "web-search": config } });

  expect(await search("tea & 茶")).toBe(FOUND);
  expect(await search("none")).toBe(NOTHING);
  expect(await search("often")).toContain("Error: Brave refused the search: its rate limit");
  await set({ braveApiKey: "a-wrong-key" });
  expect(await search("tea")).toContain("check BRAVE_API_KEY");

  await set({ engine: "tavily" });
  expect(await search("tea")).toBe(FOUND);
  expect(await search("429")).toContain("rate limit");
  expect(await search("432")).toContain("usage limit");
  await set({ tavilyApiKey: "a-wrong-key" });
  expect(await search("tea")).toContain("check TAVILY_API_KEY");

  expect(JSON.stringify(await set({ engine: "searxng" }))).toContain("searxng needs searxngBaseUrl");
});

test("SearXNG may be on the bot's own machine, and engines that failed are no empty result", async () => {
  const answers = {
    tea: { results: [{ ...TEA, content: "It's green." }, TEA], unresponsive_engines: [["bing", "timeout"]] },
    none: { results: [], unresponsive_engines: [] },
    blocked: { results: [], unresponsive_engines: [["google", "Suspended: CAPTCHA"]] },
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const answer = answers[searchParams.get("q")];
    if (pathname !== "/searx/search" || searchParams.get("format") !== "json") response.writeHead(404).end();
    else response.writeHead(answer ? 200 : 403).end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const variables = {
    SEARXNG_BASE_URL: `http://127.0.0.1:${server.address().port}/searx/`,
    NAHIDA_PLUGIN_WEB_SEARCH_MAX_RESULTS: "1",
  };
  const { search } = await startOnline({}, { variables });

  expect(await search("tea")).toBe(FOUND);
  expect(await search("none")).toBe(NOTHING);
  expect(await search("blocked")).toMatch(/^Error: .*google: Suspended: CAPTCHA/);
  expect(await search("forbidden")).toContain("add json to search.formats");
});
