import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { OWNER, until } from "../bot/harness.ts";
import { startNode, startNodeBot } from "../nodes/harness.ts";
import { withServers } from "./servers.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");

function isAlive(pid) {
  try {
    return process.kill(pid, 0) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("a node runs the reference server over stdio, under its own policy, and starts it again", async () => {
  const onHome = { node: "home" };
  const bot = await startNodeBot({
    settings: withServers({ everything: onHome, broken: onHome, banned: onHome, absent: onHome }),
  });
  const everything = {
    command: "sh",
    args: ["-c", 'echo $$ >> pids; exec "$@"', "sh", process.execPath, EVERYTHING, "stdio"],
    env: { GIVEN: "by-node-yaml" },
    inherit: ["PASSED"],
  };
  const broken = { command: "sh", args: ["-c", "echo bad key $KEY >&2"], env: { KEY: "hunter2hunter2" } };
  const policy = {
    deny: ["banned", ["everything", "get-sum"]],
    ask: [["everything", "get-structured-content"]],
    trust: ["everything"],
  };
  const node = await startNode(bot, {
    yaml: { mcp: { servers: { everything, broken, banned: everything }, policy } },
    env: { PASSED: "on-purpose", HIDDEN: "not-for-servers" },
  });
  const use = (name, input = {}) =>
    bot.ask([["tool_call", { name: `mcp__everything__${name}`, input: JSON.stringify(input) }]]);
  const pids = () => node.read("pids").trim().split("\n").map(Number);

  const states = await bot.ask("/mcp refresh");
  expect(states).toMatch(/everything: \d+ tools/);
  expect(states).toMatch(/has ended.*bad key \[redacted\]/s);
  expect(states).toContain("policy denies");
  expect(states).toContain("has no absent under mcp.servers");

  expect(await use("echo", { message: "你好" })).toBe("results: Echo: 你好");
  expect(await use("echo", { message: 1 })).toMatch(/^results: Error: .*expected string/s);
  expect(await use("get-sum", { a: 1, b: 2 })).toContain("policy denies");
  const environment = await use("get-env");
  expect(environment).toContain("by-node-yaml");
  expect(environment).toContain("on-purpose");
  expect(environment).not.toContain("not-for-servers");

  const question = await use("get-structured-content", { location: "Chicago" });
  await bot.settled();
  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await bot.said(/was approved.*humidity/s);
  await bot.settled();

  await use("get-tiny-image");
  expect(await bot.said(/image\.png went to the chat/, OWNER)).toMatch(/img_\w+/);
  expect(pids()).toHaveLength(1);

  process.kill(pids()[0], "SIGKILL");
  await until(() => expect(() => process.kill(pids()[0], 0)).toThrow());
  expect(await use("echo", { message: "again" })).toBe("results: Echo: again");
  expect(pids()).toHaveLength(2);

  node.child.kill();
  await node.ended;
  expect(pids().filter(isAlive)).toEqual([]);
  expect(await bot.ask("/mcp everything")).toContain("mcp__everything__echo");
});
