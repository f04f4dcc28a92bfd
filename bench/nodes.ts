import { EventEmitter, once, setMaxListeners } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { exec } from "../src/node/capabilities/exec.ts";
import { credentialsFor } from "../src/node/credentials.ts";
import { runNode } from "../src/node/node.ts";
import { readOffers } from "../src/node/settings.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import { type Figure, interleave, median, timed } from "./figures.ts";

const NODES = 200;
const CALLS = 20;
const BLOCKS = 4;
const TIMEOUT_MS = 120_000;
const OWNER = 1;
const ADMIN_TOKEN = "an-admin-token-for-the-benchmark";

/** The network between the nodes and the bot. */
async function startWire(url: string): Promise<{ url: string; cut(): void } & Disposable> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
    sockets.add(near);
    near.on("close", () => sockets.delete(near) && far.destroy()).on("error", () => undefined);
    far.on("close", () => near.destroy()).on("error", () => undefined);
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    [Symbol.dispose]: () => server.close() && cut(),
  };
}

/** In a process of its own, since a fork from this large one would be slow and flatter the node. */
async function spawnDirectly(sandbox: Sandbox): Promise<number> {
  const script = join(import.meta.dirname, "spawn-directly.ts");
  return Number((await sandbox.node([script, String(CALLS)]).ended).stdout);
}

export async function nodes(rounds: number): Promise<Figure[]> {
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  const config = JSON.stringify(join(import.meta.dirname, "workers/nodes.config.ts"));
  sandbox.write("nahida.config.ts", `export { default } from ${config};\n`);
  const bot = await sandbox.start({
    ...world.open,
    NAHIDA_OWNERS: `telegram:${OWNER}`,
    NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN,
  });
  using wire = await startWire(bot.url);

  async function pairingCode(name: string): Promise<string> {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const body = JSON.stringify({ name });
    const response = await fetch(`${bot.url}/api/v1/nodes/pairings`, { method: "POST", headers, body });
    return ((await response.json()) as { code: string }).code;
  }

  /** The time of one call to each of these nodes. It throws if any fails. */
  async function callEach(names: string[]): Promise<number[]> {
    let result = "";
    world.model.respond(({ messages }) => {
      const last = messages.at(-1);
      if (last?.role !== "tool") return { toolCalls: [{ name: "stopwatch", input: { names } }] };
      result = last.text;
      return "Done.";
    });
    await world.ask(bot.url, OWNER, "Time them.");
    const times = /^[\d. ]+$/m.exec(result)?.[0].split(" ").map(Number);
    if (times?.length !== names.length) throw new Error(`A call failed: ${result}`);
    return times;
  }

  const news = new EventEmitter();
  const online = new Set<string>();
  async function allOnline(count: number): Promise<void> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    while (online.size < count) await once(news, "connected", { signal });
  }

  const stopping = new AbortController();
  const running: Promise<void>[] = [];
  setMaxListeners(0, stopping.signal);
  await using _nodes = {
    async [Symbol.asyncDispose]() {
      stopping.abort();
      await Promise.all(running);
    },
  };

  // The node that is timed is the real program. The rest run its code in this process, to fit in memory.
  const pair = ["--url", bot.url, "--pair", await pairingCode("timed")];
  await sandbox
    .nahida(["node", "run", "--home", "timed", "--trust", "true", ...pair])
    .printed(/Connected to/);
  const names = Array.from({ length: NODES }, (_, index) => `node-${index}`);
  for (const name of names) {
    const home = sandbox.path(name);
    const credentials = await credentialsFor(home, wire.url, await pairingCode(name));
    const offers = readOffers(home, [exec]);
    offers.get("exec")?.policy.trust.push(["true"]);
    const log = (line: string): void =>
      void (line.startsWith("Connected") && online.add(name) && news.emit("connected"));
    running.push(runNode({ home, credentials, offers, signal: stopping.signal, log }));
  }
  await allOnline(NODES);

  const throughNode = async (): Promise<number> => median(await callEach(Array(CALLS).fill("timed")));
  const [direct, relayed, back]: [number[], number[], number[]] = [[], [], []];
  await throughNode();
  for (let round = 0; round < rounds; round++) {
    const times = await interleave(
      { base: () => spawnDirectly(sandbox), bot: throughNode },
      BLOCKS,
      (measure) => measure(),
    );
    direct.push(median(times.base));
    relayed.push(median(times.bot));
    online.clear();
    wire.cut();
    back.push(await timed(() => allOnline(NODES)));
  }
  for (let start = 0; start < NODES; start += CALLS) await callEach(names.slice(start, start + CALLS));
  return [
    { name: "Running `true` (ms)", base: direct, bot: relayed },
    { name: "A call's overhead (ms)", bot: relayed.map((ms, round) => ms - (direct[round] ?? Number.NaN)) },
    { name: `All ${NODES} sockets cut, to the last node back (ms)`, bot: back },
  ];
}
