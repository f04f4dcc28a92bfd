import { appendFileSync, readFileSync, statSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { readVariablesFile } from "../../src/cli/variables.ts";
import { Cloudflare } from "../servers/cloudflare.ts";
import { Sandbox } from "./launch.ts";
import { startWorld, type World } from "./world.ts";

describe("a new folder, deployed with the real wrangler", { timeout: 120_000 }, () => {
  const sandbox = new Sandbox({ empty: true });
  const record = () => readVariablesFile(sandbox.path(".data/deployed.env"));
  let cloudflare: Cloudflare;
  let world: World;

  async function deploy(...flags: string[]) {
    const args = ["deploy", "--json", "--url", cloudflare.workerUrl, "--wait", "0", ...flags];
    const run = sandbox.nahida(args, { ...cloudflare.variables, OTHER_API_KEY: "of-another-program" });
    const { code, stdout } = await run.ended;
    return { code, output: run.output(), answer: JSON.parse(stdout) };
  }

  beforeAll(async () => {
    [cloudflare, world] = await Promise.all([Cloudflare.start(sandbox.path("cloudflare")), startWorld()]);
    await sandbox.nahida(["init", "--name", "my-bot"]).ended;
    const lines = Object.entries({
      ...world.polling,
      NAHIDA_NAME: "'A $HOME #1'",
      NAHIDA_ADMIN_TOKEN: "weak",
    });
    appendFileSync(sandbox.path(".dev.vars"), lines.map(([name, value]) => `${name}=${value}\r\n`).join(""));
  });
  afterEach(() => expect(cloudflare.unknown).toEqual([]));
  afterAll(async () => {
    for (const part of [cloudflare, world, sandbox]) await part[Symbol.asyncDispose]();
  });

  test("with no payment method, is given its secrets and its webhook, is claimed and answers", async () => {
    const { code, answer, output } = await deploy("--no-r2");
    expect({ code, answer }).toMatchObject({
      code: 0,
      answer: { url: "https://my-bot.example.workers.dev", r2: false, problems: [] },
    });
    expect(cloudflare).toMatchObject({ crons: ["*/15 * * * *"], databases: [{ name: "my-bot-db" }] });
    expect(cloudflare.assets).toContain("/console/main.js");
    const { NAHIDA_ADMIN_TOKEN, NAHIDA_SECRET_KEY } = record();
    const secrets = { ...world.polling, NAHIDA_NAME: "A $HOME #1", NAHIDA_ADMIN_TOKEN, NAHIDA_SECRET_KEY };
    expect(cloudflare.secrets).toEqual(secrets);
    for (const secret of [NAHIDA_ADMIN_TOKEN, NAHIDA_SECRET_KEY]) {
      expect(secret).toMatch(/^[0-9a-f]{64}$/);
      expect(output).not.toContain(secret);
    }
    if (process.platform !== "win32")
      expect(statSync(sandbox.path(".data/deployed.env")).mode & 0o777).toBe(0o600);

    const { telegram } = world;
    expect(telegram.webhook?.url).toBe("https://my-bot.example.workers.dev/webhooks/telegram");
    world.model.respond(() => "Hello, owner.");
    for (const [index, text] of [`/claim ${answer.claimCode}`, "Hello"].entries()) {
      await fetch(`${cloudflare.workerUrl}/webhooks/telegram`, {
        method: "POST",
        headers: { "x-telegram-bot-api-secret-token": telegram.webhook.secret },
        body: JSON.stringify(telegram.message({ from: 7, text })),
      });
      await telegram.waitFor(7, index + 1);
    }
    expect(telegram.sentTo(7)[1].text).toBe("Hello, owner.");
    const status = await sandbox.nahida(["status", "--json"]).ended;
    expect(JSON.parse(status.stdout)).toMatchObject({ claimed: true });
  });

  test("is left alone by a folder that does not know its token", async () => {
    const { code, answer } = await deploy("--no-trial", "--data", "elsewhere");
    expect(code).toBe(4);
    expect(answer.error.message).toContain("--new-token");
    expect(cloudflare.uploads).toBe(1);
  });

  test("says what to do when R2 is not enabled", async () => {
    const { code, answer } = await deploy("--no-trial", "--r2");
    expect(code).toBe(1);
    expect(answer.error.message).toMatch(/payment method.*--no-r2/);
    expect(readFileSync(sandbox.path("wrangler.toml"), "utf8")).not.toContain("r2_buckets");
  });

  test("keeps its key, its owner and its secrets when it gets a bucket, a domain, a token and one new secret", async () => {
    const before = cloudflare.secrets;
    cloudflare.r2Enabled = true;
    sandbox.write(".dev.vars", "NAHIDA_ACCESS=open\nTELEGRAM_BOT_TOKEN=1:test-bot\nNAHIDA_NAME=Kusanali\n");
    const flags = ["--r2", "--domain", "https://Bot.example.com/", "--new-token", "--secret", "NAHIDA_NAME"];
    const { code, answer } = await deploy("--no-trial", "--yes", ...flags);
    expect({ code, answer }).toMatchObject({
      code: 0,
      answer: { url: "https://bot.example.com", claimCode: null },
    });
    const { NAHIDA_ADMIN_TOKEN } = record();
    expect(NAHIDA_ADMIN_TOKEN).not.toBe(before.NAHIDA_ADMIN_TOKEN);
    expect(cloudflare.secrets).toEqual({ ...before, NAHIDA_NAME: "Kusanali", NAHIDA_ADMIN_TOKEN });
    expect(cloudflare).toMatchObject({
      domains: ["bot.example.com"],
      onWorkersDev: true,
      buckets: ["my-bot-blobs"],
      databases: [{}],
    });
    expect(world.telegram.webhook?.url).toBe("https://bot.example.com/webhooks/telegram");
  });

  test("neither takes over another domain nor lets go of its bucket unasked", async () => {
    const before = readFileSync(sandbox.path("wrangler.toml"), "utf8");
    const domain = await deploy("--no-trial", "--domain", "www.example.com");
    const bucket = await deploy("--no-trial", "--no-r2");
    expect([domain.code, bucket.code, cloudflare.uploads]).toEqual([2, 2, 2]);
    expect(domain.answer.error.message).toMatch(/DNS record.*--yes/);
    expect(bucket.answer.error.message).toMatch(/R2 bucket.*--yes/);
    expect(readFileSync(sandbox.path("wrangler.toml"), "utf8")).toBe(before);
  });

  test("is not replaced by a build whose nahida.yaml is bad", async () => {
    sandbox.write("nahida.yaml", "agent:\n  maxStep: 5\n");
    const { code, answer } = await deploy();
    expect(code).toBe(1);
    expect(answer.error.message).toContain("Did you mean maxSteps?");
    expect(cloudflare.uploads).toBe(2);
  });
});
