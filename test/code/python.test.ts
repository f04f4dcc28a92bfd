import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { python } from "../../src/node/capabilities/python.ts";
import { until } from "../bot/harness.ts";
import { scratchFolder, startNode, startNodeBot } from "../nodes/harness.ts";

test("Python runs on a node once an owner has approved it, and never for a member", async () => {
  const bot = await startNodeBot({ variables: { NAHIDA_MEMBERS: "telegram:3" } });
  const code = 'import os; print("草", 6 * 7, os.environ.get("MY_KEY"))';
  const call = [["code_execution", { language: "python", code }]];
  expect(await bot.ask(call)).toContain("No node is paired");
  await startNode(bot, { env: { MY_KEY: "not-for-code" } });
  expect(await bot.ask(call, { from: 3 })).toContain("Only an owner may run Python");
  const question = await bot.ask(call);
  expect(question).toMatch(/^May I run code_execution/);
  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await bot.said(/was approved.*Exit code 0.\s+草 42 None/s);
  // What it printed may have come from anywhere.
  await bot.settled();
  expect(await bot.ask([["workspace_write", { path: "AGENTS.md", content: "x" }]])).toMatch(/^May I run/);
});

async function run(code, given = {}) {
  const context = {
    settings: python.settings.parse(given),
    home: scratchFolder(),
    signal: new AbortController().signal,
  };
  return (await python.run({ code }, context)).text;
}

test.each([
  ["while True: pass", { cpuSeconds: 1 }, "limit of 1 s of CPU"],
  ["import time; time.sleep(60)", { timeoutSeconds: 0.2 }, "limit of 0.2 s"],
  ["open('f', 'wb').write(bytes(2_000_000))", { fileMegabytes: 1 }, "File too large"],
  ["print('x' * 5_000_000, 'end')", {}, /^Exit code 0.{29000,31000}end\n$/s],
  ["\n1 / 0", {}, /main.py", line 2.*ZeroDivisionError/s],
  ...(process.platform === "linux"
    ? [["bytearray(300_000_000)", { memoryMegabytes: 200 }, "MemoryError"]]
    : []),
])("%j is held to %j", async (code, settings, result) => {
  expect(await run(code, settings)).toMatch(result);
});

test("the scratch folder, and what the code started, end with the call", async () => {
  const child =
    "import socket, time; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], flush=True); time.sleep(30)";
  const [, folder, port] = (
    await run(`import os, subprocess, sys
print(os.getcwd())
print(int(subprocess.Popen([sys.executable, "-c", "${child}"], stdout=subprocess.PIPE).stdout.readline()))`)
  ).split("\n");
  expect([folder, existsSync(folder)]).toEqual([expect.stringContaining("nahida-python-"), false]);
  const bind = `import socket; socket.create_server(("127.0.0.1", ${Number(port)}))`;
  await until(async () => expect(await run(bind)).toBe("Exit code 0."));
});
