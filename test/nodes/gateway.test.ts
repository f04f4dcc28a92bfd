import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { dial, startNode, startNodeBot, tokenFor } from "./harness.ts";

const HELLO = {
  type: "hello",
  protocol: 1,
  instance: "a",
  version: "1",
  platform: "test",
  capabilities: ["exec"],
};

test("S22: the node socket and pairing refuse a missing or forged secret before any storage", async () => {
  const bot = await startNodeBot();
  const forged = `home.x.${Date.now() + 1e9}.${"A".repeat(43)}`;
  for (const token of [undefined, "nonsense", forged]) await expect(dial(bot, token)).rejects.toThrow("401");
  const local = { "x-forwarded-for": "127.0.0.1" };
  expect((await bot.fetch("/gateway/node", { headers: local })).status).toBe(401);
  for (const body of ["", "{", "{}", '{"code":"guess"}']) {
    expect((await bot.fetch("/gateway/node/pair", { method: "POST", body })).status).toBe(401);
  }
  expect((await bot.fetch("/api/v1/nodes/pairings", { method: "POST", body: '{"name":"a"}' })).status).toBe(
    401,
  );
  expect((await bot.fetch("/api/v1/setup", { method: "POST" })).status).toBe(401);
  expect(await bot.d1("SELECT name FROM sqlite_master WHERE name NOT GLOB '_cf*'")).toEqual([]);
});

test("a code is short-lived, a token renews, and pairing a name again does not revive a revoked token", async () => {
  const bot = await startNodeBot();
  const body = JSON.stringify({ code: await bot.pairingCode("late") });
  await bot.d1("UPDATE node_codes SET expires_at = ?", Date.now() - 1);
  expect((await bot.fetch("/gateway/node/pair", { method: "POST", body })).status).toBe(401);
  expect(await bot.api("POST", "/nodes/pairings", { name: "a b" })).toMatchObject({ status: 400 });

  const first = await tokenFor(bot, "home");
  expect((await bot.api("POST", "/nodes/pairings", { name: "home" })).error.message).toContain(
    "paired already",
  );
  await expect(dial(bot, first.replace("home", "other"))).rejects.toThrow("401");
  const earlier = await dial(bot, first);
  expect(await bot.nodes()).toMatchObject([{ state: "connecting" }]);
  earlier.send(HELLO);
  await until(() => expect(earlier.frames).toMatchObject([{ type: "welcome" }]));
  earlier.socket.send("ping");
  earlier.send({ type: "from-a-later-version" });
  earlier.send({ type: "renew" });
  await until(() => expect(earlier.frames.slice(1)).toMatchObject(["pong", { type: "token" }]));
  const renewed = earlier.frames[2].token;
  expect(Number(renewed.split(".")[2])).toBeGreaterThan(Number(first.split(".")[2]));

  const later = await dial(bot, renewed);
  await until(() => expect(earlier.frames.at(-1)).toMatchObject({ type: "error", code: "replaced" }));
  expect(await bot.api("POST", "/nodes/home/revoke")).toMatchObject({ status: 200 });
  await until(() => expect(later.frames.at(-1)).toMatchObject({ type: "error", code: "revoked" }));
  await until(() => expect(later.socket.readyState).not.toBe(later.socket.OPEN));
  expect(await bot.api("POST", "/nodes/home/revoke")).toMatchObject({ status: 404 });
  await tokenFor(bot, "home");
  await expect(dial(bot, renewed)).rejects.toThrow("401");
});

test("a node that breaks the protocol is told why and cut off, and harms no other", async () => {
  const bot = await startNodeBot();
  const good = await startNode(bot, { args: ["--allow", "echo"] });
  const token = await tokenFor(bot, "bad");
  const cases = [
    [["{not json"], 4400, "JSON object"],
    [[Buffer.from([1, 2, 3])], 4400, "line of JSON"],
    [[JSON.stringify({ type: "renew" })], 4400, "starts with hello"],
    [[JSON.stringify({ ...HELLO, capabilities: 7 })], 4400, "wrong capabilities"],
    [[JSON.stringify({ type: "hello", protocol: 0 })], 4426, "Download the node"],
    [["x".repeat(2_000_000)], 4413, "at most"],
    [Array(700).fill('{"type":"noise"}'), 4429, "a minute"],
  ];
  for (const [messages, code, why] of cases) {
    const bad = await dial(bot, token);
    for (const message of messages) bad.socket.send(message);
    expect([await bad.closed, bad.frames.at(-1).message]).toEqual([code, expect.stringContaining(why)]);
  }
  expect(await bot.exec(["echo", "unharmed"])).toContain("unharmed");
  expect(good.output).not.toContain("Not connected");
});

test("a node cannot answer another's call, and a call that was lost on the way is sent again", async () => {
  const bot = await startNodeBot();
  const token = await tokenFor(bot, "home");
  const [home, other] = [await dial(bot, token), await dial(bot, await tokenFor(bot, "other"))];
  home.send(HELLO);
  other.send(HELLO);
  await bot.send([["exec", { argv: ["true"], node: "home" }]]);
  await until(() => expect(home.frames[1]).toMatchObject({ type: "check", authority: "owner" }));
  home.send({ type: "result", id: home.frames[1].id, text: "" });
  await until(() => expect(home.frames[2]).toMatchObject({ type: "call", input: { argv: ["true"] } }));
  const call = home.frames[2];
  other.send({ type: "result", id: call.id, text: "forged" });
  home.socket.terminate();

  const back = await dial(bot, token);
  back.send(HELLO);
  await until(() => expect(back.frames[1]).toEqual(call));
  back.send({ type: "result", id: call.id, text: "genuine" });
  expect(await bot.replies(1)).toEqual(["results: genuine"]);
});

test("a sleeping gateway answers heartbeats, and wakes for the result of a background command", async () => {
  const bot = await startNodeBot();
  const home = await dial(bot, await tokenFor(bot, "home"));
  home.send(HELLO);
  await bot.send([["exec", { argv: ["make"], background: true }]]);
  await until(() => expect(home.frames[1]).toMatchObject({ type: "check" }));
  home.send({ type: "result", id: home.frames[1].id, text: "" });
  await bot.said(/Pending as/);
  await bot.settled();
  const [{ lastSeenAt, calls }] = await bot.nodes();

  await bot.hibernate("home");
  home.socket.send("ping");
  await until(() => expect(home.frames.at(-1)).toBe("pong"));
  home.send({ type: "result", id: calls[0].id, text: "built" });
  home.send({ type: "result", id: calls[0].id, text: "built" });
  await bot.said(/has ended.*built/s);
  await bot.settled();
  expect(await bot.replies(2)).toHaveLength(2);
  expect((await bot.nodes())[0].lastSeenAt).toBeGreaterThan(lastSeenAt);
});

test("of two processes with one token, the earlier gives up", async () => {
  const bot = await startNodeBot();
  const earlier = await startNode(bot);
  earlier.launch(["run", "--allow", "echo"]);
  expect([await earlier.ended, earlier.output]).toEqual([4, expect.stringContaining("Another process")]);
  expect(await bot.exec(["echo", "still here"])).toMatch(/Exit code 0.\sstill here/);
});
