import { expect, test } from "vitest";
import { OWNER, startBot, until } from "../bot/harness.ts";
import { listed, said, startMcp, tool, withServers } from "./servers.ts";

test("roles and approvals guard MCP tools, and a server's text marks the conversation", async () => {
  const mcp = await startMcp({ tools: [tool("ping"), tool("drop.table")] });
  const { url } = mcp;
  const bot = await startBot({
    settings: {
      access: "open",
      tools: { requireApproval: ["mcp__own__ping", "mcp__own__pign"] },
      ...withServers({ own: { url }, 公开: { url, role: "guest" }, held: { url, requireApproval: true } }),
    },
  });
  await listed(bot, 3);
  expect((await bot.api("GET", "/status")).problems).toEqual([
    expect.stringContaining("names mcp__own__pign, which does not exist. Did you mean mcp__own__ping?"),
  ]);

  expect(await bot.ask([["mcp__own__ping"]], { from: 2 })).toContain("needs the role owner");
  const { system } = bot.model.requests.at(-1);
  expect(system).not.toContain("mcp__own");
  expect(await bot.ask([[/mcp__\w+drop_table\w+/.exec(system)[0]]], { from: 2 })).toBe(
    "results: ran drop.table",
  );
  expect(await bot.ask("/mcp", { from: 2 })).not.toContain("held");

  const isMarked = async () =>
    (await bot.sql(`telegram:${OWNER}`, "SELECT json ->> 'tainted' AS is_ FROM state"))[0].is_;
  await bot.ask([["tool_search", { query: "message" }]]);
  expect(await isMarked()).toBeFalsy();
  expect(await bot.ask([["tool_search", { query: "ping" }]])).toContain("Does ping.");
  expect(await isMarked()).toBeTruthy();

  const calls = () => mcp.requests.filter(({ method }) => method === "tools/call").length;
  for (const name of ["mcp__own__ping", "mcp__held__ping"]) {
    const [made, sent] = [calls(), bot.telegram.sentTo(OWNER).length];
    await bot.send([[name]]);
    const [code] = /(?<=Pending as )\w+/.exec((await bot.replies(sent + 2)).slice(sent).join());
    expect(calls()).toBe(made);
    await bot.send(`/approve ${code}`);
    expect((await bot.replies(sent + 4)).slice(sent).join()).toContain("ran ping");
  }
});

test("whatever a server does to a call, the model gets a result and nothing stays open", async () => {
  const stream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
  const event = (id, result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`;
  let pausedId: unknown;
  const streams = {
    lingers: (response, id) => stream(response).write(event(id, said("here"))),
    hangs: (response) => stream(response).write(": wait\n\n"),
    quits: (response) => stream(response).end(),
    floods: (response) => stream(response).write(`data: ${"x".repeat(9_000_000)}`),
    pauses(response, id) {
      pausedId = id;
      stream(response).end("id: 1\nretry: 10\ndata:\n\n");
    },
  };
  const results = {
    fails: { ...said("No such row."), isError: true },
    structured: { content: [], structuredContent: { rows: 3 } },
    huge: said("x".repeat(9_000_000)),
  };
  const mcp = await startMcp({
    tools: [...Object.keys({ ...streams, ...results }), "gone"].map((name) => tool(name)),
    call: ({ name }) => results[name],
    intercept({ id, params, headers }, response) {
      if (headers["last-event-id"]) return stream(response).end(event(pausedId, said("resumed")));
      streams[params?.name]?.(response, id);
      return params?.name in streams;
    },
  });
  const { url } = mcp;
  const bot = await startBot({ settings: withServers({ a: { url }, hasty: { url, timeoutSeconds: 1 } }) });
  await listed(bot, 2);
  const use = (name) => bot.ask([[`mcp__a__${name}`]]);

  expect(await use("fails")).toBe("results: Error: No such row.");
  mcp.requests.length = 0;
  expect(await use("structured")).toBe('results: {"rows":3}');
  expect(mcp.requests.map(({ method }) => method)).toEqual([
    "initialize",
    "notifications/initialized",
    "tools/call",
  ]);
  expect(await use("gone")).toContain("MCP error -32601");
  expect(await use("lingers")).toBe("results: here");
  expect(await use("pauses")).toBe("results: resumed");
  expect(await use("quits")).toContain("ended before the answer");
  expect(await use("floods")).toContain("more than 8000000 bytes");
  expect(await use("huge")).toContain("more than 8000000 bytes");
  expect(await bot.ask([["mcp__hasty__hangs"]])).toContain("Timed out");
  await until(() => expect(mcp.open).toBe(0));
});

test("a server of protocol 2026-07-28 takes two requests for a call, and gets the headers it asks for", async () => {
  const inputSchema = {
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  };
  const mcp = await startMcp({ modern: true, tools: [tool("ping", { inputSchema })] });
  const bot = await startBot({ settings: withServers({ a: { url: mcp.url } }) });
  await listed(bot, 1);
  mcp.requests.length = 0;
  expect(await bot.ask([["mcp__a__ping", { region: "eu" }]])).toBe("results: ran ping");
  expect(mcp.requests).toMatchObject([
    { method: "server/discover" },
    { method: "tools/call", headers: { "mcp-name": "ping", "mcp-param-region": "eu" } },
  ]);
});
