import { readFileSync, statSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { readVariablesFile } from "../../src/cli/variables.ts";
import { type Running, Sandbox, signalIfAlive } from "./launch.ts";
import { startWorld } from "./world.ts";

const WINDOWS = process.platform === "win32";

describe("a first start with no variables", () => {
  const sandbox = new Sandbox();
  const secrets = () => readVariablesFile(sandbox.path(".data/secrets.env"));
  let bot: Running;

  beforeAll(async () => {
    bot = await sandbox.start();
    await bot.printed(/\/claim /);
  });
  afterAll(() => sandbox[Symbol.asyncDispose]());

  test("listens on 127.0.0.1 and says what to do next", async () => {
    expect(new URL(bot.url).hostname).toBe("127.0.0.1");
    expect((await fetch(`${bot.url}/health`)).status).toBe(200);
    expect(bot.output()).toContain(`console at ${bot.url}, and give it a model key and a bot token`);
  });

  test("generates both secrets, for its user alone, and prints neither", () => {
    expect(Object.keys(secrets())).toEqual(["NAHIDA_ADMIN_TOKEN", "NAHIDA_SECRET_KEY"]);
    for (const secret of Object.values(secrets())) {
      expect(secret).toMatch(/^[0-9a-f]{64}$/);
      expect(bot.output()).not.toContain(secret);
    }
    if (!WINDOWS) expect(statSync(sandbox.path(".data/secrets.env")).mode & 0o777).toBe(0o600);
  });

  test.each(["scheduled", "explorer", "platform-proxy"])(
    "keeps the runtime's %s endpoint closed",
    async (name) => {
      expect((await fetch(`${bot.url}/cdn-cgi/local/${name}`)).status).toBe(404);
    },
  );

  test("is found by `nahida status`, which needs its token", async () => {
    const { stdout } = await sandbox.nahida(["status", "--json"]).ended;
    expect(JSON.parse(stdout)).toMatchObject({ model: null, channels: [], claimed: false });

    const stranger = sandbox.nahida(["status"], { NAHIDA_ADMIN_TOKEN: "not-the-token-of-this-bot-at-all" });
    expect((await stranger.ended).code).toBe(4);
    expect(stranger.output()).toContain("refused the admin token");
  });

  test("keeps a second bot off its data folder and its port", async () => {
    const sameData = sandbox.nahida(["start", "--port", "0"]);
    const samePort = sandbox.nahida(["start", "--port", new URL(bot.url).port, "--data", "other"]);
    expect((await sameData.ended).code).toBe(1);
    expect(sameData.output()).toContain(`Another bot is running on ${sandbox.path(".data")}, at ${bot.url}`);
    expect((await samePort.ended).code).toBe(1);
    expect(samePort.output()).toMatch(/Port \d+ is in use\. Choose another with --port/);
  });

  // Windows has no way to send Ctrl+C to one process.
  test.skipIf(WINDOWS)("stops on Ctrl+C, with no error and no process left", async () => {
    const [pids, before] = [await bot.pids(), bot.output()];
    await bot.signalAll("SIGINT");
    expect((await bot.ended).code).toBe(0);
    expect(bot.output().slice(before.length)).toBe("Stopped.\n");
    await vi.waitFor(() => expect(pids.filter((pid) => signalIfAlive(pid, 0))).toEqual([]), 10_000);
    expect((await sandbox.nahida(["status"]).ended).code).toBe(3);
  });

  test("starts again with the same secrets and build, and takes workerd with it if it is killed", async () => {
    const built = () => statSync(sandbox.path("dist/worker/index.js")).mtimeMs;
    const before = { secrets: secrets(), built: built() };
    await bot.signalAll("SIGTERM");
    const again = await sandbox.start();
    expect({ secrets: secrets(), built: built() }).toEqual(before);

    process.kill(again.pid, "SIGKILL");
    await vi.waitFor(() => expect(fetch(`${again.url}/health`)).rejects.toThrow(), 10_000);
  });
});

test("with a bot token and a model in .dev.vars it polls, is claimed and answers", async () => {
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  const { telegram } = world;
  const example = readFileSync(new URL("../../.dev.vars.example", import.meta.url), "utf8");
  const lines = Object.entries(world.polling).map(([name, value]) => `${name} = "${value}"`);
  // As Notepad saves it.
  sandbox.write(".dev.vars", `\uFEFF${[...example.split("\n"), ...lines].join("\r\n")}`);
  const bot = await sandbox.start();

  telegram.enqueue(telegram.message({ from: 7, text: await bot.printed(/`(\/claim \S+)`/) }));
  await telegram.waitFor(7);
  world.model.respond(() => "Hello, owner.");
  telegram.enqueue(telegram.message({ from: 7, text: "Hello" }));
  expect((await telegram.waitFor(7, 2))[1].text).toBe("Hello, owner.");
  expect(bot.output()).not.toContain(telegram.token);

  const setup = await sandbox.nahida(["setup", "--public-url", "bot.example.com"]).ended;
  expect(setup.code).toBe(0);
  expect(telegram.webhook?.url).toBe("https://bot.example.com/webhooks/telegram");
  await bot.printed(/telegram: not polling/);
});

test("a bad setting ends the start with its key and the likely fix", async () => {
  await using sandbox = new Sandbox();
  sandbox.write("nahida.yaml", "agent:\n  maxStep: 5\n");
  const bot = sandbox.nahida(["start", "--port", "0"]);
  expect((await bot.ended).code).toBe(1);
  expect(bot.output()).toMatch(/agent\.maxStep.*Did you mean maxSteps\?/);
});
