import { expect, test } from "vitest";
import { Sandbox } from "./launch.ts";

test("the bot is built again only after a change", async () => {
  await using sandbox = new Sandbox();
  const build = async () => (await sandbox.nahida(["build"]).ended).stdout;
  expect(await build()).toMatch(/^Built /);
  expect(await build()).toMatch(/is up to date/);
  sandbox.write("nahida.yaml", "name: Buer\n");
  expect(await build()).toMatch(/^Built /);
  sandbox.write("dist/worker/index.js", "damaged");
  expect(await build()).toMatch(/^Built /);
});

test.concurrent.for([
  [".dev.vars", "# Keys\nOPENAI_API_KEY sk-secret\n", ".dev.vars:2: expected NAME=value"],
  [".dev.vars", "OPENAI_API_KEY=“sk-secret”\n", ".dev.vars:1: the value is in curly quotes"],
  [".dev.vars", "OPENAI_API_KEY=sk-secret#2\n", ".dev.vars:1: a # would cut the value short"],
  [".dev.vars", Buffer.from("\uFEFFOPENAI_API_KEY=sk-secret\n", "utf16le"), ".dev.vars is not UTF-8"],
  ["nahida.yaml", "providers:\n\tapiKey: sk-secret\n", "nahida.yaml:2:1: Tabs are not allowed"],
  ["nahida.yaml", "name: a\nname: sk-secret\n", "nahida.yaml:2:1: Map keys must be unique"],
  ["nahida.yaml", "# Old Mac line ends\rname: a\rname: sk-secret\r", "nahida.yaml:3:1: Map keys"],
  ["nahida.yaml", "name：sk-secret\nlanguage: zh\n", "not the full-width"],
  ["nahida.yml", "name: sk-secret\n", "nahida.yml would be ignored"],
  ["wrangler.toml", "name = sk-secret\n", "wrangler.toml:1:"],
])("a fault in %s is named, and its value is not (%#)", async ([file, contents, message]) => {
  await using sandbox = new Sandbox();
  sandbox.write(file, contents);
  const command = sandbox.nahida(["start", "--port", "0"]);
  expect((await command.ended).code).toBe(1);
  expect(command.output()).toContain(message);
  expect(command.output()).not.toContain("sk-secret");
});

test.concurrent.for([
  [["start", "--port", "80a"], "A port is a whole number"],
  [["strat"], "Did you mean start?"],
  [["status", "--url", "http://bot.example.com"], "Plain http:// is for this machine only"],
])("`nahida %s` is refused as a usage error", async ([args, message]) => {
  await using sandbox = new Sandbox();
  const command = sandbox.nahida([...args, "--json"]);
  const { code, stdout } = await command.ended;
  expect([code, JSON.parse(stdout).error]).toEqual([
    2,
    { code: "usage", message: expect.stringContaining(message) },
  ]);
});
