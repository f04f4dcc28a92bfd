import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { WORKER_NAME } from "../../src/cli/runtime.ts";
import { obedient, startBot, until } from "../bot/harness.ts";

/** The Node that npm runs on, which is the machine's own and may be as old as 20. */
const MACHINE_NODE = process.env.npm_node_execpath ?? process.execPath;

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "nahida-node-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A bot whose model makes the calls that it is told to, and repeats results and notes. */
export async function startNodeBot(options) {
  const bot = await startBot(options);
  bot.model.respond((request) =>
    request.lastUserText.startsWith("[note") ? request.lastUserText : obedient(request),
  );
  return Object.assign(bot, {
    exec: (input, options) => bot.ask([["exec", Array.isArray(input) ? { argv: input } : input]], options),
    pairingCode: async (name = "home", relays = []) =>
      (await bot.api("POST", "/nodes/pairings", { name, relays })).code,
    nodes: async () => (await bot.api("GET", "/nodes")).items,
    audit: async (query = "") => (await bot.api("GET", `/audit?${query}`)).items.reverse(),
    /** Waits for a message with this in it. */
    said: (pattern, chat = 1) =>
      until(() => {
        const texts = bot.telegram.sentTo(chat).map(({ text }) => text);
        expect(texts).toContainEqual(expect.stringMatching(pattern));
        return texts.findLast((text) => pattern.test(text));
      }),
    /** Drops a node's gateway from memory and keeps its socket, as hibernation does. */
    hibernate: (name) =>
      bot.runtime.miniflare.unsafeEvictDurableObject(WORKER_NAME, "GatewayDurableObject", {
        name: `node:${name}`,
        webSockets: "hibernate",
      }),
    /** Ends the taint that a command's output leaves. */
    async afresh() {
      await bot.settled();
      await bot.ask("/new");
    },
  });
}

/** The network between a node and the bot. */
export async function startWire(bot) {
  const sockets = new Set();
  const wire = {
    isDown: false,
    cut: () => [...sockets].map((socket) => socket.destroy()),
  };
  const server = createServer((near) => {
    if (wire.isDown) return near.destroy();
    const far = connect(Number(new URL(bot.runtime.url).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void (server.close() && wire.cut()));
  return Object.assign(wire, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A machine with the bundle that the bot serves, in a folder that has no node_modules. */
export async function machineFor(bot) {
  const folder = scratchFolder();
  const home = join(folder, "home");
  const work = (name) => join(home, "work", name);
  writeFileSync(join(folder, "nahida.mjs"), await (await bot.fetch("/gateway/node/nahida.mjs")).text());
  return {
    folder,
    home,
    work,
    read: (name) => (existsSync(work(name)) ? readFileSync(work(name), "utf8") : undefined),
    /** Runs `nahida node ...` until the test ends. */
    launch(args, env = {}) {
      const child = spawn(MACHINE_NODE, ["nahida.mjs", "node", ...args, "--home", home], {
        cwd: folder,
        env: { ...process.env, ...env },
      });
      const node = { child, output: "", ended: once(child, "close").then(([code]) => code) };
      for (const pipe of [child.stdout, child.stderr]) {
        pipe.on("data", (text) => {
          node.output += text;
        });
      }
      onTestFinished(async () => void (child.kill() && (await node.ended)));
      return Object.assign(node, {
        connected: (times = 1) =>
          until(() => expect(node.output).toMatch(RegExp(`(Connected to[^]*){${times}}`))),
      });
    },
  };
}

/** The real node process, paired and online. */
export async function startNode(
  bot,
  { name = "home", url = bot.runtime.url, args = [], env, yaml, relays } = {},
) {
  const machine = await machineFor(bot);
  if (yaml) {
    mkdirSync(machine.home);
    writeFileSync(join(machine.home, "node.yaml"), JSON.stringify(yaml));
  }
  const node = machine.launch(
    ["run", "--url", url, "--pair", await bot.pairingCode(name, relays), ...args],
    env,
  );
  await node.connected();
  return Object.assign(node, machine);
}

export async function tokenFor(bot, name, relays = []) {
  const body = JSON.stringify({ code: await bot.pairingCode(name, relays) });
  return (await (await bot.fetch("/gateway/node/pair", { method: "POST", body })).json()).token;
}

/** A bare socket in place of a node. It rejects with the HTTP status if it is refused. */
export async function dial(bot, token) {
  const socket = new WebSocket(`${bot.runtime.url.replace("http", "ws")}/gateway/node`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  const frames = [];
  socket.on("message", (data) => frames.push(String(data) === "pong" ? "pong" : JSON.parse(data)));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "open");
  onTestFinished(() => socket.terminate());
  return { socket, frames, closed, send: (frame) => socket.send(JSON.stringify(frame)) };
}

/** Notes each run in `runs`, and ends once the file `go` exists, or its folder is gone. */
export const GATED = [
  "sh",
  "-c",
  "echo ran >> runs; while test -e runs -a ! -e go; do sleep 0.05; done; echo finished",
];
