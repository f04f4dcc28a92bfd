import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Spool } from "../../src/node/relays/spool.ts";
import { encode } from "../../src/protocol/wire.ts";
import { never, until } from "../bot/harness.ts";
import { dial, scratchFolder, startNode, startNodeBot, startWire, tokenFor } from "../nodes/harness.ts";
import { lastSeen, OWNER, PHOTO } from "../qq/harness.ts";
import { startMilkyServer } from "../servers/milky.ts";

const STRANGER = 10_002;

/** A bot that knows the Milky server by its relay alone, and holds neither of its tokens. */
async function startRelayedQq(relay = {}) {
  const qq = await startMilkyServer("yogurt");
  const bot = await startNodeBot({
    variables: {
      NAHIDA_ACCESS: "open",
      NAHIDA_OWNERS: `milky:${OWNER}`,
      MILKY_BASE_URL: "http://milky.home.node.invalid",
    },
    settings: {
      providers: { "openai-compatible": { models: { "test-model": { images: true } } } },
      plugins: { milky: { messagesPerMinute: 100_000, mediaOrigin: "http://media.home.node.invalid" } },
    },
  });
  onTestFinished(async () => {
    await qq.close();
    expect(qq.rejections).toEqual([]);
  });
  const wire = await startWire(bot);
  const milky = {
    url: qq.url,
    headers: { authorization: `Bearer ${qq.accessToken}` },
    events: "/event",
    ...relay,
  };
  const yaml = { relays: { milky, media: { url: qq.cdn.url } } };
  const node = await startNode(bot, { url: wire.url, relays: ["milky", "media"], yaml });
  await until(() => expect(qq.listeners.size).toBe(1));
  const spool = join(node.home, "spool/milky");
  const files = () => readdirSync(spool).filter((name) => name !== "draft");
  const newest = () => readFileSync(join(spool, String(Math.max(...files().map(Number)))), "utf8");
  return { bot, qq, node, wire, newest, spooled: () => files().length };
}

const numbersIn = (texts) => texts.flatMap((text) => text.match(/(?<=event-)\d+/g) ?? []).map(Number);
const toldIn = ({ messages }) =>
  numbersIn(messages.filter(({ role }) => role === "user").map(({ text }) => text));
const range = (count) => Array.from({ length: count }, (_, index) => index);

test("a QQ conversation works through the relay, with media, and a send in doubt is not repeated", async () => {
  const { bot, qq, node, wire, spooled } = await startRelayedQq({ maxEvents: 2 });
  await qq.say("hello");
  expect((await qq.waitFor(1))[0].text).toBe("echo: hello");
  await qq.say(["What is this?", { image: PHOTO }]);
  await qq.waitFor(2);
  expect(lastSeen(bot).images).toEqual([PHOTO]);

  // The spool overflows, and the chat's history fills the gap.
  await bot.settled(`milky:friend:${OWNER}`);
  await until(() => expect(spooled()).toBe(0));
  wire.isDown = true;
  wire.cut();
  for (const number of range(5)) await qq.say(`event-${number}`);
  await until(() => expect(node.output).toContain("An event was dropped. The spool is full"));
  wire.isDown = false;
  await until(() => expect(toldIn(bot.model.requests.at(-1))).toEqual(range(5)));
  expect(bot.logged("relay.dropped")).not.toEqual([]);
  await bot.settled(`milky:friend:${OWNER}`);

  // The send arrives, its answer does not, and the node stays away.
  qq.fault = (action) => {
    if (action !== "send_private_message") return undefined;
    wire.isDown = true;
    wire.cut();
    return "breaks after";
  };
  await qq.say("once");
  await until(() => expect(bot.logs.join("\n")).toContain("It may have arrived, so it is not sent again."));
  await bot.settled(`milky:friend:${OWNER}`);
  expect(qq.sent.filter(({ text }) => text === "echo: once")).toHaveLength(1);
});

test("none of 1,000 events is lost or doubled when the bot, the node and the connection each fail", async () => {
  const { bot, qq, node, wire, spooled, newest } = await startRelayedQq();
  // While the model hangs, each message waits in its inbox. The owner's is full at 200.
  const { promise: released, resolve: release } = Promise.withResolvers();
  bot.model.respond((request) => {
    const told = toldIn(request);
    return senderOf(told[0]) === OWNER && told.length < 8 ? released.then(() => "ok") : never();
  });
  const people = range(8).map((index) => STRANGER + index);
  const senderOf = (number) => (number < 205 ? OWNER : people[number % people.length]);
  const say = async (from, to) => {
    for (const number of range(to).slice(from)) await qq.say(`event-${number}`, { from: senderOf(number) });
  };

  await say(0, 100);
  let restarted = node;
  await bot.restartInPlace(async () => {
    await say(100, 700);
    await qq.emit("last_before_the_crash", {});
    await until(() => expect(newest()).toContain("last_before_the_crash"));
    node.child.kill("SIGKILL");
    await until(() => expect(qq.listeners.size).toBe(0));
    restarted = node.launch(["run"]);
    await until(() => expect(qq.listeners.size).toBe(1));
    await say(700, 1000);
  });
  await until(() => expect(spooled()).toBeLessThan(600), 60_000);
  wire.cut();
  const eventsOf = (person) => range(1000).filter((number) => senderOf(number) === person);
  /** What the chat's session has shown to the model, and then what waits in its inbox. */
  async function stored(person) {
    const inbox = await bot.sql(`milky:friend:${person}`, "SELECT item FROM inbox ORDER BY seq");
    const shown = bot.model.requests.map(toldIn).findLast(([first]) => senderOf(first) === person) ?? [];
    return [...shown, ...numbersIn(inbox.map(({ item }) => item))];
  }
  // The full chat holds up no other.
  await until(() => expect(spooled()).toBeLessThan(10), 60_000);
  for (const person of people)
    await until(async () => expect(await stored(person)).toEqual(eventsOf(person)));
  expect(spooled()).toBeGreaterThan(0);

  release();
  await until(() => expect(spooled()).toBe(0), 60_000);
  await until(async () => expect(await stored(OWNER)).toEqual(eventsOf(OWNER)));
  expect(restarted.output).not.toMatch(/dropped|unasked/);
}, 150_000);

test("an event that a power cut left empty is dropped, and the rest keep their order", () => {
  const folder = scratchFolder();
  for (const [name, text] of [
    [9, "first"],
    [10, ""],
    [11, "last"],
  ])
    writeFileSync(join(folder, `${name}`), text);
  const drops = [];
  const spool = new Spool(folder, 10, (why) => drops.push(why));
  expect([...spool].flatMap((event) => spool.read(event)?.toString() ?? [])).toEqual(["first", "last"]);
  expect([drops, readdirSync(folder).sort()]).toEqual([["It is empty."], ["11", "9"]]);
});

test("a node posts events only to what it was granted, and as many as it has", async () => {
  const bot = await startNodeBot({ variables: { MILKY_BASE_URL: "http://milky.home.node.invalid" } });
  const node = await dial(bot, await tokenFor(bot, "home", ["milky", "ollama"]));
  node.send({ type: "hello", protocol: 1, instance: "a", version: "1", platform: "test", capabilities: [] });
  await until(() => expect(node.frames).toMatchObject([{ type: "welcome" }]));
  function post(relay, event, sizes = undefined) {
    const bytes = Buffer.from(JSON.stringify(event));
    const frame = { type: "events", id: "e", relay, sizes: sizes ?? [bytes.length], held: [], dropped: 0 };
    node.socket.send(encode(frame, [bytes]));
    return new Promise((resolve) => node.socket.once("message", (data) => resolve(JSON.parse(data))));
  }

  const forged = bot.telegram.message({ from: 1, text: "hello" });
  expect(await post("telegram", forged)).toMatchObject({ error: "It was not granted at pairing." });
  expect(await post("ollama", forged)).toMatchObject({ error: "The bot has no webhook named ollama." });
  const nudge = { time: 1, self_id: 20_002, event_type: "friend_nudge", data: {} };
  for (const _ of range(610))
    expect(await post("milky", nudge)).toEqual({ type: "ack", id: "e", failed: [] });
  expect(await post("milky", nudge, [1])).toMatchObject({ type: "error", code: "malformed" });
  expect(bot.model.requests).toEqual([]);
});
