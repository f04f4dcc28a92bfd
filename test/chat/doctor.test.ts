import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inChinese } from "../../src/console/doctor/chinese.ts";
import { ADMIN_TOKEN, MODEL_KEY, until, WEBHOOK_SECRET } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";
import { startNodeBot, tokenFor } from "../nodes/harness.ts";
import { startMilkyServer } from "../servers/milky.ts";

// Only the fake Telegram hears of these addresses.
const url = "https://bot.example";

test("a healthy bot gets one short screen, and each seeded fault is named with its fix", async () => {
  const bot = await startNodeBot({ strict: false });
  await using sandbox = new Sandbox();
  const nahida = (...words) =>
    sandbox.nahida(["doctor", "--url", bot.runtime.url, "--public-url", url, ...words], {
      NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN,
    }).ended;
  /** Checks that the troubles are exactly these: a level, a code, and words of the message or the fix. */
  async function finds(...expected) {
    const { findings } = await bot.api("POST", "/doctor", { url });
    expect(findings.filter((finding) => !inChinese(finding))).toEqual([]);
    const troubles = findings.filter(({ level }) => level !== "ok");
    expect(troubles.filter(({ fix }) => !fix)).toEqual([]);
    const said = troubles.map(({ level, code, message, fix }) => `${level} ${code} ${message} ${fix}`);
    expect(said).toEqual(expect.arrayContaining(expected.map((words) => expect.stringMatching(words))));
    expect(said).toHaveLength(expected.length);
  }

  await finds(/^error webhook_missing .*nahida setup/);
  await bot.api("POST", "/setup", { url: "https://other.example" });
  await finds(/^warning webhook_elsewhere .*other\.example/);
  await bot.api("POST", "/setup", { url });
  const healthy = await nahida();
  expect(healthy).toMatchObject({ code: 0, stdout: expect.stringMatching(/All is well\.\n$/) });
  expect(healthy.stdout.split("\n").length).toBeLessThan(12);

  await bot.send("hello", { chat: -100 });
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM sessions WHERE kind = 'group'")).toHaveLength(1),
  );
  await tokenFor(bot, "attic");
  const milky = await startMilkyServer("yogurt");
  await bot.restart({
    NAHIDA_ACCESS: "pairing",
    NAHIDA_AGENT_MAX_STEPS: "50",
    NAHIDA_FALLBACK_MODELS: "anthropic/claude-haiku-5-5",
    NAHIDA_FAILED_PLUGINS: '{"memory":"It threw."}',
    NAHIDA_MODLE: "slip",
    NAHIDA_OWNERS: "telegarm:123456789",
    OPENAI_COMPATIBLE_API_KEY: "a-key-that-was-revoked",
    MILKY_BASE_URL: milky.url,
    MILKY_ACCESS_TOKEN: "not-the-servers-token",
    ONEBOT_ACCESS_TOKEN: "nobody-has-dialled-in",
  });
  // A variable that is overridden by its own value is no fault.
  const saved = { access: "open", agent: { maxSteps: 50 } };
  expect(await bot.api("PATCH", "/settings", saved)).toMatchObject({ status: 200 });
  await bot.d1("UPDATE sessions SET due_at = 1, undelivered = 2");
  bot.telegram.enqueue(bot.telegram.message({ from: 1, text: "lost" }));
  bot.telegram.failDelivery("Wrong response from the webhook: 401 Unauthorized");
  await finds(
    /^error model_failing openai-compatible\/test-model/,
    /^error webhook_failing .*secret has changed/,
    /^error channel_failing .*MILKY_ACCESS_TOKEN/,
    /^error webhook_closed MILKY_WEBHOOK_TOKEN/,
    /^error channel_failing Nothing is connected to \/gateway\/onebot/,
    /^error no_owner /,
    /^error plugin_failed memory .*It threw/,
    /^warning setting_wrong .*NAHIDA_MODLE.*NAHIDA_MODEL/,
    /^warning variable_overridden NAHIDA_ACCESS .*config unset access/,
    /^warning model_setting .*anthropic.*ANTHROPIC_API_KEY/,
    /^warning model_setting fallbackModels/,
    /^warning identity_unknown .*telegarm/,
    /^warning access_open /,
    /^warning privacy_mode .*setprivacy/,
    /^warning node_offline attic/,
    /^warning cron_silent /,
    /^warning undelivered .*: 2\./,
  );

  expect(await nahida("--report", "report.json")).toMatchObject({ code: 5 });
  const report = readFileSync(sandbox.path("report.json"), "utf8");
  expect(JSON.parse(report).settings).toMatchObject({ access: "open", agent: { maxSteps: 50 } });
  const secrets = [ADMIN_TOKEN, MODEL_KEY, WEBHOOK_SECRET, bot.telegram.token, "revoked", "servers-token"];
  for (const hidden of [...secrets, "123456789", "127.0.0.1", "bot.example", bot.telegram.bot.username])
    expect(report).not.toContain(hidden);
  await milky.close();

  await bot.d1("INSERT INTO migrations VALUES (99)");
  expect((await bot.api("POST", "/doctor", { callModels: false })).findings).toContainEqual(
    expect.objectContaining({ level: "warning", message: expect.stringContaining("migrations") }),
  );
  await bot.d1("DELETE FROM migrations WHERE version = 99");
  await bot.d1("DROP TABLE audit");
  await bot.restart({ NAHIDA_SECRET_KEY: "another-key-than-before" });
  await finds(/^error settings_invalid .*NAHIDA_SECRET_KEY/, /^error tables_missing .*audit/);
  await bot.d1("INSERT INTO migrations VALUES (99)");
  await finds(/settings_invalid/, /^error schema_newer /);
});
