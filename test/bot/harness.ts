import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { buildWorker } from "../../src/cli/build.ts";
import { startRuntime, WORKER_NAME } from "../../src/cli/runtime.ts";
import { readWranglerConfig } from "../../src/cli/wrangler-config.ts";
import { withWatchedImports } from "../limits/imports.ts";
import { startModelServer } from "../servers/model.ts";
import { startTelegramServer } from "../servers/telegram.ts";

export const OWNER = 1;
export const ADMIN_TOKEN = "admin-token-for-the-tests";
export const WEBHOOK_SECRET = "webhook-secret-for-the-tests";
export const MODEL_KEY = "model-key-for-the-tests";

const ROOT = join(import.meta.dirname, "../..");

export const never = () => new Promise(() => {});
export const until = (check, timeout = 15_000) => vi.waitFor(check, { timeout, interval: 10 });
export const call = (name, input = {}) => ({ toolCalls: [{ name, input }] });

/** The results at the end of a request: those of the calls that the model has just made. */
export function resultsOf({ messages }) {
  return messages
    .slice(messages.findLastIndex(({ role }) => role !== "tool") + 1)
    .map((message) => message.text);
}

/** The words of the latest message, without its header line. */
export function lastWords({ lastUserText }) {
  return lastUserText
    .split(/^\[meta .*\n/m)
    .at(-1)
    .trim();
}

/** A model that makes the calls which a message spells out as JSON, and then repeats their results. */
export function obedient(request) {
  const results = resultsOf(request);
  if (results.length > 0) return `results: ${results.join(" | ")}`;
  const words = lastWords(request);
  if (!words.startsWith("[[")) return `echo: ${words}`;
  return { toolCalls: JSON.parse(words).map(([name, input]) => ({ name, input: input ?? {} })) };
}

async function startProbe() {
  const probe = { calls: [], respond: ({ name, value }) => `${name} did ${value}` };
  const server = createServer(async (request, response) => {
    const made = JSON.parse(await text(request));
    probe.calls.push(made);
    response.end(await probe.respond(made));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(probe, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A strict fake provider that closes with the test. */
export async function fakeModel(options = {}) {
  const model = await startModelServer({ apiKey: MODEL_KEY, ...options });
  model.respond(obedient);
  onTestFinished(() => model.close());
  return model;
}

/**
 * The built bot on workerd, between a fake Telegram and a fake model. It ends with the test, which fails if
 * the bot went past a limit of Cloudflare's or, unless `strict` is off, if either fake had to refuse a request.
 */
export async function startBot({
  variables = {},
  settings,
  model: modelOptions,
  standard = false,
  /** A folder beside this one with a nahida.config.ts of its own. */
  project = "bot",
  /** A main module that wraps the bot's. The default holds it to the Free plan's limits. */
  entry = join(ROOT, "test/limits/worker.ts"),
  bucket = false,
  loader = true,
  rateLimits = false,
  strict = true,
  internet = () => new Response("This test has no internet.", { status: 502 }),
} = {}) {
  const bundle = await buildWorker({
    config: join(ROOT, standard ? "" : `test/${project}`, "nahida.config.ts"),
    outDir: join(ROOT, "node_modules/.cache/nahida", standard ? "standard" : project),
    entry,
  });
  const [telegram, model, probe] = await Promise.all([
    startTelegramServer({ rateLimits }),
    fakeModel(modelOptions),
    startProbe(),
  ]);
  const dataDir = mkdtempSync(join(tmpdir(), "nahida-test-"));
  const logs = [];
  const given = {
    NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN,
    NAHIDA_SECRET_KEY: "secret-key-for-the-tests",
    NAHIDA_OWNERS: `telegram:${OWNER}`,
    NAHIDA_MODEL: "openai-compatible/test-model",
    OPENAI_COMPATIBLE_BASE_URL: model.url,
    OPENAI_COMPATIBLE_API_KEY: MODEL_KEY,
    TELEGRAM_BOT_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    TELEGRAM_WEBHOOK_SECRET: WEBHOOK_SECRET,
    NAHIDA_PLUGIN_PROBE_URL: probe.url,
    ...(rateLimits || {
      NAHIDA_PLUGIN_TELEGRAM_PRIVATE_MESSAGES_PER_MINUTE: "100000",
      NAHIDA_PLUGIN_TELEGRAM_GROUP_MESSAGES_PER_MINUTE: "100000",
    }),
    ...variables,
  };
  const launch = (port = 0) =>
    startRuntime({
      bundle: withWatchedImports(bundle),
      dataDir,
      port,
      variables: JSON.parse(JSON.stringify(given)),
      wrangler: { ...readWranglerConfig(), r2_buckets: bucket ? [{ binding: "BLOBS" }] : [] },
      loader,
      unsafeInspectDurableObjects: true,
      internet,
      onLog: (line) => logs.push(line),
    });
  let runtime = await launch();
  onTestFinished(async ({ task }) => {
    await runtime.stop();
    await telegram.close();
    rmSync(dataDir, { recursive: true, force: true });
    if (task.result?.state === "fail") console.log(logs.slice(-30).join("\n"));
    expect(bot.logged("limit.exceeded")).toEqual([]);
    if (strict) expect([...model.rejections, ...telegram.rejections]).toEqual([]);
  });

  const bot = {
    telegram,
    model,
    probe,
    logs,
    dataDir,
    get runtime() {
      return runtime;
    },
    /** The log lines of one event, parsed. */
    logged: (event) =>
      logs.filter((line) => line.includes(`"event":"${event}"`)).map((line) => JSON.parse(line)),
    fetch: (path, init) => fetch(runtime.url + path, init),
    async api(method, path, body) {
      const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
      const response = await bot.fetch(`/api/v1${path}`, {
        method,
        headers,
        body: body && JSON.stringify(body),
      });
      return { status: response.status, ...(await response.json()) };
    },
    /** Delivers an update, and returns the HTTP status. */
    async post(update, secret = WEBHOOK_SECRET) {
      const headers = secret === null ? {} : { "x-telegram-bot-api-secret-token": secret };
      const body = typeof update === "string" ? update : JSON.stringify(update);
      const response = await bot.fetch("/webhooks/telegram", { method: "POST", headers, body });
      await response.arrayBuffer();
      return response.status;
    },
    /** Sends a message, or the calls that the obedient model is to make. A group message mentions the bot. */
    async send(words, { from = OWNER, ...options } = {}) {
      const line = typeof words === "string" ? words : JSON.stringify(words);
      const text = options.chat < 0 && !line.startsWith("/") ? `@${telegram.bot.username} ${line}` : line;
      expect(await bot.post(telegram.message({ from, text, ...options }))).toBe(200);
    },
    /** Sends a message, and returns the text of the next one that its chat gets. */
    async ask(words, options = {}) {
      const chat = options.chat ?? options.from?.id ?? options.from ?? OWNER;
      const before = telegram.sentTo(chat).length;
      await bot.send(words, options);
      return (await telegram.waitFor(chat, before + 1))[before].text;
    },
    /** The texts that a chat has got, once there are `count` of them. */
    async replies(count, chat = OWNER, timeout = 15_000) {
      return (await telegram.waitFor(chat, count, timeout)).map((message) => message.text);
    },
    /** Kills workerd, which Miniflare does with SIGKILL, and starts it again on the same data. */
    async restart(changes = {}, whileDown = () => {}) {
      await runtime.stop();
      whileDown();
      Object.assign(given, changes);
      runtime = await launch();
    },
    /** The same on the same port, for a test in which something dials the bot. */
    async restartInPlace(whileDown = () => {}) {
      await runtime.stop();
      await whileDown();
      runtime = await launch(Number(new URL(runtime.url).port));
    },
    async sql(session, query, ...params) {
      const storage = await runtime.miniflare.unsafeGetDurableObjectStorage(
        WORKER_NAME,
        "SessionDurableObject",
        { name: session },
      );
      return storage.exec(query, ...params);
    },
    async d1(query, ...params) {
      const database = await runtime.miniflare.getD1Database("DB");
      return (
        await database
          .prepare(query)
          .bind(...params)
          .all()
      ).results;
    },
    /** Waits until a session has nothing left to do, so that a test can say what was not sent. */
    async settled(session = `telegram:${OWNER}`) {
      const busy = `SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM outbox WHERE failure IS NULL)
        + (SELECT json -> 'run' IS NOT NULL FROM state) AS busy`;
      await until(async () => expect(await bot.sql(session, busy)).toEqual([{ busy: 0 }]));
    },
  };
  if (settings) expect(await bot.api("PATCH", "/settings", settings)).toMatchObject({ status: 200 });
  return bot;
}
