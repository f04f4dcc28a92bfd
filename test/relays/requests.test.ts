import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readRelays } from "../../src/node/settings.ts";
import { MODEL_KEY, until } from "../bot/harness.ts";
import { scratchFolder, startNode, startNodeBot, startWire } from "../nodes/harness.ts";
import { listen } from "../servers/qq/world.ts";

async function startService(handle) {
  const seen = [];
  const service = await listen((request, response) => {
    const entry = { url: request.url, headers: request.headers, isClosed: false };
    seen.push(entry);
    response.on("close", () => Object.assign(entry, { isClosed: true }));
    handle(request, response);
  });
  onTestFinished(service.close);
  return { ...service, seen };
}

test("a model beside the node streams its answer, is stopped by /stop, and keeps its key at home", async () => {
  const open = [];
  const ollama = await startService((request, response) => {
    request
      .resume()
      .on("end", () => open.push(response.writeHead(200, { "content-type": "text/event-stream" })));
  });
  const write = (delta, finish_reason = null) =>
    open.at(-1).write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  const bot = await startNodeBot({
    variables: { OLLAMA_BASE_URL: "http://ollama.home.node.invalid/v1", NAHIDA_MODEL: "ollama/qwen" },
  });
  const relays = { ollama: { url: ollama.url, headers: { Authorization: `Bearer ${MODEL_KEY}` } } };
  await startNode(bot, { relays: ["ollama"], yaml: { relays } });

  await bot.send("Tell me a story");
  await until(() => expect(open).toHaveLength(1));
  expect(ollama.seen[0]).toMatchObject({
    url: "/v1/chat/completions",
    headers: { host: new URL(ollama.url).host, authorization: `Bearer ${MODEL_KEY}` },
  });
  // The chat sees the first words while the model is still at work.
  await until(() => {
    write({ content: "Once upon a time. " });
    expect(JSON.stringify(bot.telegram.calls)).toContain("Once upon a time.");
  });
  write({ content: "The end." }, "stop");
  open[0].end("data: [DONE]\n\n");
  await bot.said(/^Once upon a time\.[\s\S]*The end\.$/);
  await bot.settled();

  for (const [index, hasStarted] of [true, false].entries()) {
    await bot.send("Another");
    await until(() => expect(open).toHaveLength(index + 2));
    if (hasStarted) write({ content: "Well" });
    await bot.send("/stop");
    await until(() => expect(ollama.seen[index + 1].isClosed).toBe(true));
    await bot.settled();
  }
  expect((await bot.audit()).map(({ event }) => event)).toEqual(["node.invited", "node.paired"]);
});

test("a relay reaches only what the node names and was granted, and says whether a failed request went out", async () => {
  const service = await startService((request, response) => {
    if (request.url === "/app/echo") request.pipe(response);
    else if (request.url === "/app/mirror") request.toArray().then((all) => response.end(Buffer.concat(all)));
    else if (request.url === "/app/away") response.writeHead(302, { location: "/private" }).end("moved");
    else if (request.url === "/app/empty") response.writeHead(204).end();
    else if (request.url === "/app/half")
      response.write("half", () => setTimeout(() => response.destroy(), 50));
    else if (request.url === "/app/cut") response.write("half", () => setTimeout(wire.cut, 50));
    else if (request.url === "/app/lost") wire.cut();
    else response.end(request.url);
  });
  const closed = await startService(() => {});
  closed.close();
  const bot = await startNodeBot({ project: "relays" });
  const wire = await startWire(bot);
  const relays = {
    app: { url: `${service.url}/app/` },
    secret: { url: service.url },
    closed: { url: closed.url },
  };
  const node = await startNode(bot, {
    url: wire.url,
    relays: ["app", "unnamed", "closed"],
    yaml: { relays },
  });
  const at = (relay, path = "/") => `http://${relay}.home.node.invalid${path}`;
  const request = async (url, more = {}) =>
    (await bot.ask([["request", { url, ...more }]])).slice("results: ".length);

  const headers = { "x-forwarded-host": "other", "x-original-url": "/private", "x-own": "kept" };
  expect(await request(at("app", "/a/../../b?c=d"), { headers })).toBe("200 /app/b?c=d");
  expect(Object.keys(service.seen[0].headers).filter((name) => name.startsWith("x-"))).toEqual(["x-own"]);
  expect(await request(at("app", "/mirror"), { size: 5_000_000 })).toBe("200 intact");
  expect(service.seen.at(-1).headers["content-length"]).toBe("5000000");
  expect(await request(at("app", "/echo"), { size: 5_000_000 })).toBe("200 intact");
  expect(await request(at("app", "/away"))).toBe("302 moved");
  expect(await request(at("app", "/empty"))).toBe("204");
  await bot.hibernate("home");
  expect(await request(at("app", "//other/"))).toBe("200 /app//other/");

  const reached = service.seen.length;
  for (const path of ["/..%2fprivate", "/%252e%252e/private", "/..;/private", "/..%5cprivate"])
    expect(await request(at("app", path))).toMatch(/^unsent: .*leads out of the relay/);
  expect(await request(at("secret"))).toMatch(/^unsent: .*not granted at pairing/);
  expect(node.output).toContain("Relay secret: It was not granted");
  expect(await request(at("unnamed"))).toMatch(/^unsent: .*not under relays/);
  expect(await request(at("closed"))).toMatch(/^unsent: .*cannot reach the service: .*ECONNREFUSED/);
  expect(await request("http://app.other.node.invalid/")).toMatch(/^unsent: .*No node has this name/);
  expect(await bot.ask([["web_fetch", { url: at("app") }]])).toContain("not a public web address");
  expect(service.seen).toHaveLength(reached);

  await bot.afresh();
  for (const path of ["/half", "/cut", "/lost"]) expect(await request(at("app", path))).toMatch(/^doubt: /);
  await until(() => expect(service.seen.filter(({ isClosed }) => !isClosed)).toEqual([]));
  expect(service.seen).toHaveLength(reached + 3);
  node.child.kill();
  await node.ended;
  expect(await request(at("app"))).toBe(
    "unsent: The relay app on node home failed. The node is offline, so nothing was sent.",
  );
}, 90_000);

test("a relay whose address has no scheme is refused by name", () => {
  const home = scratchFolder();
  writeFileSync(join(home, "node.yaml"), "relays:\n  ollama:\n    url: 127.0.0.1:11434\n");
  expect(() => readRelays(home)).toThrow(/Give an http or https address[\s\S]*relays\.ollama\.url/);
});
