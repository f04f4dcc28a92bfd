import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, call, obedient, until } from "../bot/harness.ts";
import { isChild } from "../work/harness.ts";
import { GATED, machineFor, startNode, startNodeBot, startWire } from "./harness.ts";

const approve = (bot, question, options) => bot.send(`/${/approve \w+/.exec(question)[0]}`, options);

/** A process that has ended may stay listed until something collects it. */
function isRunning(pid) {
  try {
    return (
      process.kill(pid, 0) &&
      (process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

test("an owner pairs a machine from the chat, approves a command, reads its output and revokes the node", async () => {
  const bot = await startNodeBot();
  expect(await bot.exec(["uname"])).toContain("No node is paired");
  expect(await bot.ask("/nodes pair")).toContain("does not know its own address");
  await bot.api("POST", "/setup", { registerWebhooks: false });
  const invitation = await bot.ask("/nodes pair Laptop");
  expect(invitation).toContain(`curl -fsSo nahida.mjs ${bot.runtime.url}/gateway/node/nahida.mjs && node `);
  const args = /nahida.mjs node (run .*)/.exec(invitation)[1].split(" ");

  const machine = await machineFor(bot);
  expect(readFileSync(join(machine.folder, "nahida.mjs"), "utf8")).not.toContain("devDependencies");
  const node = machine.launch(args, { MY_CLOUD_KEY: "not-for-commands" });
  await node.connected();
  const second = (await machineFor(bot)).launch(args);
  const mistaken = machine.launch([...args, "--allow", "git status"]);
  expect(statSync(join(machine.home, "credentials.json")).mode & 0o777).toBe(0o600);
  expect(await bot.ask("/nodes")).toContain("laptop: online");
  expect(await bot.ask("/nodes describe laptop")).toContain("Offers: exec");
  expect(await bot.ask([["nodes"]])).toContain('"name":"laptop","state":"online"');

  const script = 'echo ran >> runs; echo "key=[$MY_CLOUD_KEY]"; echo oops >&2; exit 3';
  const question = await bot.exec(["sh", "-c", script, "--password", "hunter2-hunter2", ADMIN_TOKEN]);
  expect(question).toMatch(/^May I run exec.*echo ran/s);
  expect(machine.read("runs")).toBeUndefined();
  await approve(bot, question);
  const result = await bot.said(/was approved.*Exit code 3/s);
  expect(result).toContain("key=[]");
  expect(result).toContain("oops");
  expect(machine.read("runs")).toBe("ran\n");

  expect([await second.ended, second.output]).toEqual([
    4,
    expect.stringContaining("wrong, used or out of date"),
  ]);
  expect([await mistaken.ended, mistaken.output]).toEqual([2, expect.stringContaining("one program each")]);

  expect(await bot.ask("/nodes revoke laptop")).toContain("revoked");
  expect([await node.ended, node.output]).toEqual([4, expect.stringContaining("has been revoked")]);
  const again = machine.launch(args);
  expect([await again.ended, again.output]).toEqual([4, expect.stringContaining("has been revoked")]);

  const entries = await bot.audit();
  const events = ["invited", "paired", "held", "called", "ended", "revoked"];
  expect(entries.map(({ event }) => event).sort()).toEqual([
    ...events.map((event) => `node.${event}`).sort(),
    "request.approved",
  ]);
  expect(entries.find(({ event }) => event === "node.called")).toMatchObject({
    subject: "laptop",
    actor: "telegram:1",
    detail: { authority: "approved", request: expect.stringContaining('"--password","[secret]","[secret]"') },
  });
  expect(JSON.stringify([entries, bot.logs, bot.model.requests])).not.toContain(args.at(-1));
});

test.each([
  [
    "the socket is cut",
    async (_bot, wire, finish) => {
      wire.isDown = true;
      wire.cut();
      await finish();
      wire.isDown = false;
    },
  ],
  ["the runtime is killed", (bot) => bot.restartInPlace()],
  ["the runtime is killed, and it ends meanwhile", (bot, _wire, finish) => bot.restartInPlace(finish)],
])("an approved command runs once and is answered when %s", async (_, disturb) => {
  const bot = await startNodeBot();
  const wire = await startWire(bot);
  const node = await startNode(bot, { url: wire.url });
  await approve(bot, await bot.exec(GATED));
  await until(() => expect(node.read("runs")).toBe("ran\n"));
  await bot.said(/Approved/);
  const finish = async () => {
    writeFileSync(node.work("go"), "");
    await until(() => expect(node.output).toContain(": done"));
  };
  await disturb(bot, wire, finish);
  await node.connected(2);
  await bot.ask("/status");
  await finish();
  await bot.said(/was approved.*Exit code 0.\sfinished/s);
  await bot.settled();
  expect(node.read("runs")).toBe("ran\n");
  expect(bot.telegram.sent.filter(({ text }) => text.includes("Exit code"))).toHaveLength(1);
});

test("a call that began unasked is not put to the owner after a reset, though its neighbour tainted the chat", async () => {
  const bot = await startNodeBot();
  const node = await startNode(bot, { args: ["--allow", "sh"] });
  await bot.send([
    ["exec", { argv: GATED }],
    ["exec", { argv: ["sh", "-c", "sleep 0.3"] }],
  ]);
  await until(async () =>
    expect(await bot.sql("telegram:1", "SELECT json ->> 'tainted' AS tainted FROM state")).toEqual([
      { tainted: 1 },
    ]),
  );
  await bot.restartInPlace(() => writeFileSync(node.work("go"), ""));
  await bot.send("/status");
  expect(await bot.said(/results/)).toContain("finished");
  expect(node.read("runs")).toBe("ran\n");
});

test("a node that is restarted mid-command says so, and does not run it again", async () => {
  const bot = await startNodeBot();
  const node = await startNode(bot, { args: ["--allow", "sh"] });
  await bot.send([["exec", { argv: GATED }]]);
  await until(() => expect(node.read("runs")).toBe("ran\n"));
  node.child.kill("SIGKILL");
  node.launch(["run", "--allow", "sh"]);
  await bot.said(/restarted during this call, whose outcome is unknown/);
  writeFileSync(node.work("go"), "");
  expect(node.read("runs")).toBe("ran\n");
});

test("S21: with only echo allowed, nothing else runs, however it is spelt", async () => {
  const bot = await startNodeBot();
  const node = await startNode(bot, { args: ["--allow", "echo"], env: { PATH: `.:${process.env.PATH}` } });
  mkdirSync(node.work(""));
  writeFileSync(node.work("echo"), "#!/bin/sh\ntouch marker\n");
  chmodSync(node.work("echo"), 0o755);

  const tails = ["&& touch marker", "; touch marker", "\ntouch marker", "$(touch marker)"];
  const held = [
    ...tails.map((tail) => [`echo hi ${tail}`]),
    ["sh", "-c", "echo hi; touch marker"],
    ["./echo"],
  ];
  await bot.send(held.map((argv) => ["exec", { argv }]));
  expect((await bot.said(/^results/)).match(/Pending as/g)).toHaveLength(held.length);
  await bot.afresh();
  const echoed = await bot.exec(["echo", "hi", ...tails]);
  expect(echoed).toMatch(/Exit code 0.\shi && touch marker ; touch marker\s+touch marker \$\(touch marker\)/);
  expect(await bot.exec(["echo", "a\0b"])).toContain("NUL");
  expect(node.read("marker")).toBeUndefined();
});

test("the node's policy decides by who asks, where, and after what", async () => {
  const bot = await startNodeBot({ variables: { NAHIDA_ACCESS: "open" } });
  const machine = await machineFor(bot);
  mkdirSync(machine.home);
  const policy =
    "exec:\r\n  env: [SHOWN]\r\n  policy:\r\n    trust: [[printenv, SHOWN]]\r\n    deny: [rm]\r\n    ask:\r\n";
  writeFileSync(join(machine.home, "node.yaml"), `\ufeff${policy}`);
  const args = [
    "run",
    "--url",
    bot.runtime.url,
    "--pair",
    await bot.pairingCode(),
    "--allow",
    "echo",
    "--allow",
    "rm",
  ];
  await machine.launch(args, { SHOWN: "passed on" }).connected();

  expect(await bot.exec(["echo", "first"])).toMatch(/Exit code 0.\sfirst/);
  expect(await bot.exec(["printenv", "SHOWN"])).toContain("passed on");
  expect(await bot.exec(["/bin/RM", "x"])).toContain("policy denies");
  expect(await bot.exec(["echo", "after its own output"])).toContain("Exit code 0");
  await bot.ask([["web_fetch", { url: "https://example.com/" }]]);
  expect(await bot.exec(["echo", "after outside text"])).toMatch(/^May I run/);
  expect(await bot.exec(["printenv", "SHOWN"], { chat: -5 })).toMatch(/^May I run/);
  await bot.settled("telegram:-5");
  expect(await bot.ask("/nodes pair", { chat: -5 })).toContain("only in private");
  expect(await bot.exec(["echo"], { from: 2 })).toContain("needs the role owner");
  expect((await bot.audit("event=node.refused")).map(({ detail }) => detail.reason)).toEqual(["denied"]);
});

test("/stop and a timeout end the whole process tree, and long output keeps its head and tail", async () => {
  const bot = await startNodeBot();
  const node = await startNode(bot, { args: ["--trust", "sh", "--trust", process.execPath] });
  // The child leaves the process group and ignores SIGTERM.
  const stubborn = `process.on("SIGTERM", () => {}); fs.writeFileSync("pids", process.ppid + " " + process.pid); setTimeout(() => {}, 60000)`;
  const parent = `child_process.spawn(process.execPath, ["-e", process.argv[1]], { detached: true })`;
  await bot.send([["exec", { argv: [process.execPath, "-e", parent, stubborn] }]]);
  await until(() => expect(node.read("pids")).toMatch(/\d \d/));
  const pids = node.read("pids").split(" ").map(Number);
  expect(pids.map(isRunning)).toEqual([true, true]);
  await bot.ask("/stop");
  await bot.afresh();

  expect(await bot.exec({ argv: ["sh", "-c", "sleep 60"], timeoutSeconds: 0.2 })).toContain(
    "ended after 0.2 s",
  );
  bot.model.respond((request) => {
    const result = request.messages.at(-1);
    return result.role === "tool"
      ? "seen"
      : { toolCalls: [{ name: "exec", input: { argv: ["sh", "-c", "seq 500000"] } }] };
  });
  await bot.ask("count");
  expect(bot.model.requests.at(-1).messages.at(-1).text).toMatch(/^Exit code 0.\n1\n2\n.*499999\n500000\s*/s);
  await until(() => expect(pids.map(isRunning)).toEqual([false, false]));
});

test("a long command becomes an operation, which reports once after a restart or to a sub-agent, or is stopped", async () => {
  const bot = await startNodeBot({ settings: { plugins: { nodes: { waitSeconds: 0.2 } } } });
  const node = await startNode(bot, { args: ["--trust", "sh"] });
  expect(await bot.exec(GATED)).toContain("Pending as");
  expect(await bot.exec({ argv: ["sh", "-c", "sleep 60"], background: true })).toContain("Pending as");
  await bot.settled();
  await bot.restartInPlace(() => writeFileSync(node.work("go"), ""));
  await bot.said(/has ended.*finished/s);
  await bot.settled();
  expect(await bot.ask("/nodes describe home")).toContain("sleep 60");
  expect(await bot.ask("/nodes stop hoem")).toBe("There is no node hoem.");
  await bot.send("/nodes stop home");
  await bot.said(/has ended.*was cancelled/s);
  await until(async () => expect((await bot.nodes())[0].calls).toEqual([]));
  expect(node.read("runs")).toBe("ran\n");

  await bot.settled();
  expect(await bot.exec({ argv: ["sh", "-c", "sleep 61"], background: true })).toContain("Pending as");
  await bot.settled();
  await bot.restartInPlace();
  expect(await bot.ask("/stop")).toBe("Stopped.");
  await until(async () => expect((await bot.nodes())[0].calls).toEqual([]));
  await bot.settled();
  expect(bot.telegram.sent.at(-1).text).toBe("Stopped.");

  // A sub-agent that was given the tool waits for its operation, too.
  await bot.afresh();
  const input = { argv: ["sh", "-c", "sleep 0.4; echo built"] };
  bot.model.respond((request) => {
    const { messages } = request;
    if (isChild(request)) return messages.length === 1 ? call("exec", input) : messages.at(-1).text;
    return request.lastUserText.startsWith("[note") ? request.lastUserText : obedient(request);
  });
  await bot.send([["agent_spawn", { task: "Build it.", tools: ["exec"] }]]);
  await bot.said(/Sub-agent 1 has finished.*Exit code 0.\sbuilt/s);
});

test("with several nodes, the one online is chosen, but an owner is never asked about an unnamed one", async () => {
  const bot = await startNodeBot();
  const args = ["--trust", "pwd"];
  const [attic, desk] = await Promise.all(["attic", "desk"].map((name) => startNode(bot, { name, args })));
  expect(await bot.exec(["pwd"])).toContain("name one: attic, desk");
  expect(await bot.exec({ argv: ["pwd"], node: "attic" })).toContain(attic.home);
  attic.child.kill();
  expect(await attic.ended).toBe(0);
  await until(async () =>
    expect((await bot.nodes()).map(({ state }) => state)).toEqual(["offline", "online"]),
  );
  expect(await bot.exec(["pwd"])).toContain(desk.home);
  expect(await bot.exec(["id"])).toContain("with the node named");
  expect(await bot.exec({ argv: ["pwd"], node: "attic" })).toContain("Node attic: It is offline");
  expect(await bot.exec({ argv: ["pwd"], node: "cellar" })).toContain("No node has this name");
});
