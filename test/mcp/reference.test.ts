import { expect, test } from "vitest";
import { OWNER, startBot, until } from "../bot/harness.ts";
import { listed, startReference, withServers } from "./servers.ts";

test("the tools of the official reference server are found and called", async () => {
  const reference = await startReference();
  const bot = await startBot({ settings: withServers({ everything: { url: reference.url } }) });
  const use = (name, input) =>
    bot.ask([["tool_call", { name: `mcp__everything__${name}`, input: JSON.stringify(input) }]]);
  await listed(bot, 1);

  const shown = await bot.ask("/mcp everything");
  expect(shown).toContain("mcp__everything__get-sum");
  // It runs only as an MCP task.
  expect(shown).not.toContain("simulate-research-query");

  await bot.ask([["tool_search", { query: "mcp__everything__get-sum" }]]);
  const { system, tools, messages } = bot.model.requests.at(-1);
  expect(system).toContain("mcp__everything__echo");
  expect(tools.join()).not.toContain("mcp");
  expect(JSON.parse(messages.at(-1).text)).toMatchObject([
    { parameters: { properties: { a: { type: "number" } }, required: ["a", "b"] } },
  ]);

  expect(await use("get-sum", { a: 2, b: 40 })).toContain("is 42");
  expect(await use("echo", { message: "你好" })).toBe("results: Echo: 你好");
  expect(await use("get-sum", { a: "two" })).toMatch(/^results: Error: .*expected number/s);
  expect((await use("get-structured-content", { location: "Chicago" })).match(/humidity/g)).toHaveLength(1);
  expect(await use("get-resource-links", { count: 1 })).toMatch(/Link: .*demo:\/\/resource/);
  expect(await use("get-resource-reference", { resourceType: "Text" })).toMatch(/Resource .*plaintext/s);
  expect(await use("trigger-long-running-operation", { duration: 0.2, steps: 2 })).toContain("completed");

  const before = bot.telegram.sentTo(OWNER).length;
  await use("get-tiny-image", {});
  expect((await bot.replies(before + 2)).at(-1)).toMatch(/image\.png went to the chat, and is kept as file_/);

  const count = (words) => reference.output.split(words).length - 1;
  await until(() => expect(count("session termination request")).toBe(9));
  expect([count("Session initialized"), count("GET request")]).toEqual([9, 0]);
});
