import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Sandbox } from "./launch.ts";
import { startWorld, type World } from "./world.ts";

const KEY = "a-key-for-the-test-server";

describe("a bot that runs in the background of a new folder", { timeout: 60_000 }, () => {
  const sandbox = new Sandbox({ empty: true });
  let world: World;
  let url: string;

  async function nahida(...args: string[]) {
    const run = sandbox.nahida(args);
    return { ...(await run.ended), output: run.output() };
  }
  const json = async (...args: string[]) => JSON.parse((await nahida(...args, "--json")).stdout);
  async function start() {
    ({ url } = await json("start", "--detach", "--port", "0"));
  }

  beforeAll(async () => {
    world = await startWorld();
    world.model.respond(() => "Still here.");
    await nahida("init");
    const { OPENAI_COMPATIBLE_API_KEY: _, ...variables } = world.open;
    const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
    appendFileSync(sandbox.path(".dev.vars"), lines.join(""));
    // Every example in the file is switched on.
    const examples = readFileSync(sandbox.path("nahida.yaml"), "utf8").split("\n\n").slice(1).join("\n");
    sandbox.write("nahida.yaml", examples.replace(/^# /gm, ""));
    await start();
  });
  afterAll(async () => {
    await nahida("stop");
    for (const part of [world, sandbox]) await part[Symbol.asyncDispose]();
  });

  test("is not written over by a second init", async () => {
    const before = readFileSync(sandbox.path("nahida.yaml"), "utf8");
    expect(await nahida("init")).toMatchObject({ code: 1, output: expect.stringContaining("already") });
    expect(readFileSync(sandbox.path("nahida.yaml"), "utf8")).toBe(before);
  });

  test("keeps its secrets and numbers when all settings are read, one is changed and all are sent back", async () => {
    await nahida("config", "set", "providers.openai-compatible.apiKey", KEY);
    await nahida("config", "set", "context.maxTokens", " 50000 ");
    const read = await json("config", "get");
    expect(JSON.stringify(read)).not.toContain(KEY);
    expect(read.timeZone).toBe("Asia/Shanghai");
    // As Notepad saves it.
    const text = JSON.stringify({ ...read, name: "Kusanali" }, null, "\t");
    sandbox.write("all.json", `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    const { settings, saved } = await json("config", "apply", "all.json");
    expect(settings).toEqual({ ...read, name: "Kusanali" });
    expect(settings.context.maxTokens).toBe(50_000);
    expect(Object.keys(saved).sort()).toEqual(["context", "name", "providers"]);
    // The model's server refuses any other key.
    expect(await world.ask(url, 7, "Hello")).toBe("Still here.");
  });

  test("refuses a misspelt key and a provider with no address, and serves on after a restart", async () => {
    const [typo, provider] = await Promise.all([
      nahida("config", "set", "agent.maxStep", "5"),
      nahida("config", "set", "providers.spare", '{"type": "openai-compatible"}'),
    ]);
    expect([typo.code, provider.code]).toEqual([1, 1]);
    expect(typo.output).toMatch(/agent\.maxStep .*Did you mean maxSteps\?/);
    expect(provider.output).toContain("Set providers.spare.baseUrl");

    expect(await json("stop")).toEqual({ stopped: true });
    await expect(fetch(`${url}/health`)).rejects.toThrow();
    expect(await json("stop")).toEqual({ stopped: false });
    await start();
    expect(await world.ask(url, 7, "Hello again")).toBe("Still here.");
  });

  test("shows where each setting comes from, and rolls a change back", async () => {
    const { stdout } = await nahida("config", "get");
    expect(stdout).toContain('name = "Kusanali"  # saved');
    expect(stdout).toContain('timeZone = "Asia/Shanghai"  # nahida.yaml');
    expect(stdout).toContain('access = "open"  # NAHIDA_ACCESS');
    expect((await json("config", "rollback", "2")).settings.name).toBe("Nahida");
  });

  test("gives back a file byte for byte, and lists it", async () => {
    const bytes = randomBytes(2_500_000);
    sandbox.write("in.bin", bytes);
    await nahida("workspace", "write", "shared/数据.bin", "in.bin");
    const [{ files }] = await Promise.all([
      json("workspace", "files", "shared"),
      nahida("workspace", "read", "shared/数据.bin", "--output", "out.bin"),
    ]);
    expect(files).toMatchObject([{ path: "shared/数据.bin", bytes: bytes.length }]);
    expect(readFileSync(sandbox.path("out.bin")).equals(bytes)).toBe(true);
  });

  test("deletes a workspace only with --yes when nobody can be asked", async () => {
    await nahida("workspace", "create", "spare", "--description", "a\u001b[2Jb");
    const [refused, list] = await Promise.all([
      nahida("workspace", "delete", "spare"),
      nahida("workspace", "list"),
    ]);
    expect(refused).toMatchObject({ code: 2, output: expect.stringContaining("--yes") });
    expect(list.stdout).toMatch(/spare +a.\[2Jb/);
    expect(list.stdout).not.toContain("\u001b");
    expect(await json("workspace", "delete", "spare", "--yes")).toEqual({ done: true });
  });

  test("is followed by `logs`, which shows each event once", async () => {
    const logs = sandbox.nahida(["logs", "--follow"]);
    await logs.printed(/changed subject=4/);
    await nahida("config", "unset", "context.maxTokens");
    await logs.printed(/changed subject=5/);
    expect(logs.output().match(/changed subject=\d/g)).toEqual(
      [1, 2, 3, 4, 5].map((one) => `changed subject=${one}`),
    );
  });

  test("is not mistaken for the deployed bot, nor that for it", async () => {
    sandbox.write(".data/deployed.env", `URL=${url}\nNAHIDA_ADMIN_TOKEN=the-token-of-the-deployed-bot\n`);
    expect((await nahida("status", "--deployed")).code).toBe(4);
    await nahida("stop");
    // As a killed bot leaves it.
    sandbox.write(".data/address", url);
    expect(await nahida("status")).toMatchObject({ code: 3, output: expect.stringContaining("--deployed") });
  });
});
