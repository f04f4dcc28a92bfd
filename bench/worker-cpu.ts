import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pidtree } from "pidtree";
import { buildWorker, MAIN_MODULE } from "../src/cli/build.ts";
import { projectAt } from "../src/cli/project.ts";
import { type Runtime, type RuntimeOptions, startRuntime } from "../src/cli/runtime.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld, type World } from "../test/cli/world.ts";
import { type Figure, median } from "./figures.ts";

const START_MS = 100;
const HANDLER_MS = 10;
const WARM_REQUESTS = 20;
const TOKEN = "a".repeat(64);
const SECRETS = { NAHIDA_ADMIN_TOKEN: TOKEN, NAHIDA_SECRET_KEY: "b".repeat(64), MILKY_WEBHOOK_TOKEN: TOKEN };
const SAVED = { timeZone: "Asia/Shanghai", owners: ["telegram:1"], agent: { maxSteps: 40 } };

const EMPTY = `export class SessionDurableObject {}
export class GatewayDurableObject {}
export class SystemDurableObject {}
export default { fetch: () => new Response() };`;

interface Started extends Runtime, AsyncDisposable {
  /** Of workerd's main thread so far, which runs all JavaScript. Waiting for a busy machine is not in it. */
  cpuMs(): number;
}

async function start(options: Pick<RuntimeOptions, "bundle" | "variables" | "dataDir">): Promise<Started> {
  const before = await pidtree(process.pid);
  const runtime = await startRuntime({ ...options, port: 0, onLog: () => undefined });
  const pid = (await pidtree(process.pid)).find((one) => !before.includes(one));
  return {
    ...runtime,
    cpuMs: () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6,
    [Symbol.asyncDispose]: runtime.stop,
  };
}

async function post(url: string, body: object): Promise<string> {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return response.text();
}

const MILKY_MESSAGE = {
  event_type: "message_receive",
  self_id: 10_000,
  time: 1_800_000_000,
  data: {
    message_scene: "friend",
    peer_id: 10_001,
    sender_id: 10_001,
    message_seq: 1,
    time: 1_800_000_000,
    segments: [{ type: "text", data: { text: "Hello." } }],
  },
};

const WEBHOOKS: Record<string, (url: string, world: World) => Promise<unknown>> = {
  "Telegram, private": (url, world) => world.post(url, 1, "Hello."),
  // The first one asks Telegram for the bot's name.
  "Telegram, a mention": (url, world) => world.post(url, -1, `@${world.telegram.bot.username} hello`, 1),
  Milky: (url) => post(`${url}/webhooks/milky`, MILKY_MESSAGE),
};

/** The CPU time of each webhook in turn, on a new isolate. */
async function handle(runtime: Started, send: () => Promise<unknown>): Promise<number[]> {
  // The connection and workerd's own first request are not the handler's work.
  await post(`${runtime.url}/bench/received`, {});
  const times: number[] = [];
  for (let count = 0; count <= WARM_REQUESTS; count++) {
    const before = runtime.cpuMs();
    await send();
    times.push(runtime.cpuMs() - before);
  }
  const received = Number(await post(`${runtime.url}/bench/received`, {}));
  if (received !== times.length) throw new Error(`${received} of ${times.length} events reached a session.`);
  return times;
}

/** A median that is over its limit fails the command. */
function figure(name: string, limit: number, bot: number[]): Figure {
  const isOver = median(bot) > limit;
  if (isOver) process.exitCode = 1;
  return { name: isOver ? `${name}: OVER` : name, base: bot.map(() => limit), bot };
}

export async function workerCpu(rounds: number): Promise<Figure[]> {
  if (process.platform !== "linux") return [{ name: "Not measured: it reads Linux's /proc", bot: [] }];
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  const project = projectAt(sandbox.folder);
  const bot = await buildWorker(project);
  const alone = await buildWorker({
    ...project,
    entry: join(import.meta.dirname, "workers/handlers-alone.ts"),
  });
  const variables = { ...SECRETS, ...world.open, MILKY_BASE_URL: world.telegram.url, SEALED: "" };
  const run = (bundle: RuntimeOptions["bundle"]) =>
    start({ bundle, variables, dataDir: sandbox.path("data") });

  const startUps: number[] = [];
  for (let round = 0; round < rounds; round++) {
    // It has the same files and runs none of them, so reading the bundle from disk cancels out.
    await using empty = await run({ ...bot, modules: { ...bot.modules, [MAIN_MODULE]: EMPTY } });
    await using whole = await run(bot);
    startUps.push(whole.cpuMs() - empty.cpuMs());
  }
  const figures = [figure("Start-up", START_MS, startUps)];

  {
    await using sealer = await run(alone);
    variables.SEALED = await post(`${sealer.url}/bench/seal`, SAVED);
  }
  for (const [name, send] of Object.entries(WEBHOOKS)) {
    const [cold, warm]: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      await using runtime = await run(alone);
      const [first = Number.NaN, ...later] = await handle(runtime, () => send(runtime.url, world));
      cold.push(first);
      warm.push(median(later));
    }
    figures.push(figure(`${name}, cold`, HANDLER_MS, cold), figure(`${name}, warm`, HANDLER_MS, warm));
  }
  return figures;
}
