import * as fc from "fast-check";
import { expect, test } from "vitest";
import { prefixOf, toolNameOf } from "../../src/host/tool-names.ts";
import { withDiscovered } from "../../src/host/tool-sources.ts";
import mcp from "../../src/plugins/mcp/index.ts";
import { namesHost } from "../../src/sdk/permissions.ts";

test("any server's and tool's names give a safe name that no other pair has", async () => {
  const name = fc.string({
    unit: fc.constantFrom("a", "_", "-", ".", " ", "天", "b".repeat(30)),
    maxLength: 4,
  });
  const pairs = fc.uniqueArray(fc.tuple(name, name), {
    selector: (pair) => JSON.stringify(pair),
    minLength: 100,
  });
  await fc.assert(
    fc.property(pairs, (given) => {
      const names = given.map(([server, tool]) => toolNameOf(prefixOf("mcp", server), tool));
      expect(names.filter((safe) => !/^[A-Za-z][\w-]{0,63}$/.test(safe))).toEqual([]);
      expect(new Set(names).size).toBe(given.length);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a discovered tool never takes the name of another", () => {
  const registered = new Map([["mcp__a__ping", { item: { name: "mcp__a__ping" } }]]);
  const list = { tools: [{ name: "ping" }, { name: "pong" }] };
  const tools = withDiscovered(registered, [{ server: { prefix: "mcp__a__" }, list }]);
  expect([...tools.keys()]).toEqual(["mcp__a__ping", "mcp__a__pong"]);
  expect(tools.get("mcp__a__ping")).toBe(registered.get("mcp__a__ping"));
});

test("the plugin may reach the origins of its servers and no other", () => {
  const config = {
    servers: { a: { url: "https://a.example/mcp" }, b: { url: "http://b.example:81" }, c: {} },
  };
  const urls = [
    "https://a.example/x",
    "http://b.example:81",
    "http://a.example",
    "http://b.example",
    "https://c.example",
  ];
  expect(urls.map((url) => namesHost(mcp, config, new URL(url)))).toEqual([true, true, false, false, false]);
});
