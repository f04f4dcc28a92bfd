import { expect, test } from "vitest";
import { ADMIN_TOKEN, startBot } from "../bot/harness.ts";
import { Sandbox } from "./launch.ts";

test("nahida node pairs, runs, lists and revokes a node, and shows the service that it would install", async () => {
  const { url } = (await startBot()).runtime;
  await using sandbox = new Sandbox();
  const admin = (...args) =>
    sandbox.nahida(["node", ...args, "--url", url], { NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN }).ended;
  const { code } = JSON.parse((await admin("pair", "desk", "--relay", "ollama", "--json")).stdout);
  const node = sandbox.nahida([
    "node",
    "run",
    "--url",
    url,
    "--pair",
    code,
    "--home",
    "home",
    "--allow",
    "ls",
  ]);
  await node.printed(/Connected to .* as desk/);

  const [listed, service, plain, elsewhere] = await Promise.all([
    admin("list", "--json"),
    sandbox.nahida(["node", "install", "--dry-run", "--home", "home", "--pair", code, "--allow", "ls"]).ended,
    sandbox.nahida(["node", "run", "--home", "home", "--url", "http://bot.invalid"]).ended,
    sandbox.nahida([
      "node",
      "run",
      "--home",
      "home",
      "--url",
      `${url.replace("127.0.0.1", "localhost")}`,
      "--pair",
      "x",
    ]).ended,
  ]);
  expect(JSON.parse(listed.stdout).nodes).toMatchObject([
    { name: "desk", state: "online", relays: ["ollama"] },
  ]);
  for (const part of [sandbox.path("home"), url, "--allow=ls"]) expect(service.stdout).toContain(part);
  expect(service.stdout).not.toContain(code);
  expect([plain.code, elsewhere.code]).toEqual([2, 1]);

  expect(await admin("revoke", "desk")).toEqual({ code: 0, stdout: "Revoked desk.\n" });
  expect((await node.ended).code).toBe(4);
});
