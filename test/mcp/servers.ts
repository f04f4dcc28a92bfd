import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { until } from "../bot/harness.ts";

/** The official reference server, in a process of its own. */
export async function startReference() {
  const entry = "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js";
  const child = fork(fileURLToPath(new URL(entry, import.meta.url)), ["streamableHttp"], {
    execArgv: ["--import", new URL("loopback.ts", import.meta.url).href],
    env: {},
    silent: true,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [port] = await once(child, "message");
  const server = { url: `http://127.0.0.1:${port}/mcp`, output: "" };
  child.stdout.on("data", (chunk) => {
    server.output += chunk;
  });
  return server;
}

export const tool = (name, more = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: "object" },
  ...more,
});

export const said = (text) => ({ content: [{ type: "text", text }] });

/**
 * A server for what the reference one does not do. It speaks protocol 2025-06-18, or only 2026-07-28 if it is
 * `modern`. `intercept` takes over a request by returning something truthy.
 */
export async function startMcp(options = {}) {
  const mcp = {
    tools: [tool("ping")],
    pageSize: 1000,
    call: ({ name }) => said(`ran ${name}`),
    intercept: () => false,
    requests: [],
    open: 0,
    ...options,
  };
  const cacheable = mcp.modern && { ttlMs: 0, cacheScope: "private" };
  const capabilities = { tools: {} };
  const methods = {
    ...(mcp.modern
      ? { "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities, ...cacheable }) }
      : {
          initialize: () => ({
            protocolVersion: "2025-06-18",
            capabilities,
            serverInfo: { name: "fake", version: "1" },
          }),
        }),
    "tools/list"({ cursor = 0 } = {}) {
      const end = Number(cursor) + mcp.pageSize;
      const nextCursor = end < mcp.tools.length ? String(end) : undefined;
      return { tools: mcp.tools.slice(Number(cursor), end), nextCursor, ...cacheable };
    },
    "tools/call": (params) => mcp.call(params),
  };
  const server = createServer(async (request, response) => {
    mcp.open++;
    response.on("close", () => mcp.open--);
    const { id, method = request.method, params } = JSON.parse((await text(request)) || "{}");
    const seen = { id, method, params, path: request.url, headers: request.headers };
    mcp.requests.push(seen);
    if (mcp.intercept(seen, response)) return;
    if (id === undefined) return response.writeHead(202).end();
    const result = await methods[method]?.(params);
    const answer = result
      ? { result: { ...result, ...(mcp.modern && { resultType: "complete" }) } }
      : { error: { code: -32601, message: "Method not found" } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(mcp, { url: `http://127.0.0.1:${server.address().port}/mcp` });
}

export const withServers = (servers) => ({ plugins: { mcp: { servers } } });

/** Waits until this many servers have a list or an error. */
export const listed = (bot, count) =>
  until(async () => expect(await bot.d1("SELECT key FROM tool_lists")).toHaveLength(count));
