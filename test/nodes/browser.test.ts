import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { imageDimensionsFromData } from "image-dimensions";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { browserOn } from "../../src/node/browser/browser.ts";
import { canvas } from "../../src/node/browser/canvas.ts";
import { addressesFor, reachSettings } from "../../src/node/browser/reach.ts";
import { until } from "../bot/harness.ts";
import { scratchFolder, startNode, startNodeBot } from "./harness.ts";

const SLOW = 90_000;

/** Serves `pages` on loopback. A page that starts with http is a redirect. */
async function startSite(pages = {}) {
  const site = { connections: 0, requests: [] };
  const server = createServer((request, response) => {
    site.requests.push({ url: request.url, cookie: request.headers.cookie });
    const page = pages[request.url.split("?")[0]] ?? "";
    if (/^(http|file):/.test(page)) return response.writeHead(302, { location: page }).end();
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
  }).on("connection", () => site.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return Object.assign(site, { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` });
}

/** Calls a capability in this process. Containers often lack what Chromium's sandbox needs. */
function runner(capability, given = {}) {
  const settings = capability.settings.parse({ sandbox: false, ...given });
  const home = scratchFolder();
  onTestFinished(() => capability.close());
  return async (input, signal = new AbortController().signal) =>
    capability.run(capability.input.parse(input), { settings, home, signal });
}

const resolving = (names, subnets = []) => ({
  resolve: async (name) => names[name] ?? [],
  ownSubnets: () => subnets,
});
const refOf = (outline, words) => RegExp(`${words}[^\\n]*?\\[ref=(\\w+)\\]`).exec(outline)[1];

test("a chat drives a local page in Chromium, and gets a picture of its own HTML", {
  timeout: SLOW,
}, async () => {
  const site = await startSite({
    "/": `<title>Shop</title><form action="/order"><input name="item" aria-label="Item">
      <select name="size" aria-label="Size"><option>S<option>L</select><button>Order</button></form>`,
    "/order": `<h1>Thank you</h1><a href="/receipt" target="_blank">Receipt</a>`,
    "/receipt": "<h1>Paid in full</h1>",
  });
  const bot = await startNodeBot();
  const yaml = {
    browser: {
      sandbox: false,
      internet: false,
      hosts: [site.host],
      policy: { trust: ["*"], deny: ["close"] },
    },
    canvas: { sandbox: false },
  };
  const node = await startNode(bot, { yaml });
  const browse = (input) => bot.ask([["browser", input]]);

  expect(await browse({ action: "open", url: site.url })).toContain(
    `npm install --prefix "${node.home}" playwright-core@${manifest.dependencies["playwright-core"]}`,
  );
  mkdirSync(join(node.home, "node_modules"));
  symlinkSync(resolve("node_modules/playwright-core"), join(node.home, "node_modules/playwright-core"));

  const form = await browse({ action: "open", url: site.url });
  expect(form).toContain("Shop");
  await browse({ action: "type", ref: refOf(form, 'textbox "Item"'), text: "绿茶" });
  await browse({ action: "type", ref: refOf(form, 'combobox "Size"'), text: "L" });
  const thanks = await browse({ action: "click", ref: refOf(form, 'button "Order"') });
  expect(thanks).toContain("Thank you");
  expect(site.requests.map(({ url }) => decodeURI(url))).toContain("/order?item=绿茶&size=L");
  await browse({ action: "click", ref: refOf(thanks, 'link "Receipt"') });
  await until(async () => expect(await browse({ action: "read" })).toContain("Paid in full"));

  expect(await browse({ action: "click", ref: "e999" })).toContain("has no e999");
  expect(await browse({ action: "open", url: `file://${node.home}/node.yaml` })).toContain(
    "starts with https",
  );
  expect(await browse({ action: "open", url: "example" })).toContain("starts with https");
  expect(await browse({ action: "close" })).toContain("policy denies");
  await browse({ action: "screenshot", send: true });
  expect(await bot.said(/It went to the chat/)).toMatch(/img_\w+/);

  const question = await bot.ask([["canvas", { html: "<h1>Sales</h1>", caption: "This year" }]]);
  await bot.send(`/${/approve \w+/.exec(question)[0]}`);
  await bot.said(/The picture went to the chat/);
  expect(bot.telegram.sentTo(1).flatMap(({ file }) => file?.form ?? [])).toEqual(["photo", "photo"]);

  node.child.kill();
  expect(await node.ended).toBe(0);
});

test("a page reaches no private address that is not named, by any route", { timeout: SLOW }, async () => {
  const closed = await startSite();
  const udp = createSocket("udp4").on("message", () => closed.connections++);
  await once(udp.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void udp.close());
  const file = join(scratchFolder(), "secret.html");
  writeFileSync(file, "the file's text");
  const site = await startSite({
    "/away": closed.url,
    "/file": `file://${file}`,
    "/": `<img src="${closed.url}"><img src="/away"><iframe src="http://inner.example.com:${closed.port}"></iframe>
      <iframe src="file://${file}"></iframe><script>
      const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udp.address().port}" }] });
      peer.createDataChannel("");
      Promise.allSettled([
        new Promise((end) => { peer.onicecandidate = ({ candidate }) => candidate || end(); peer.setLocalDescription(); }),
        fetch("${closed.url}"),
        new Promise((end) => { new WebSocket("ws://${closed.host}").onclose = end; }),
        new Promise((end) => { new Worker(URL.createObjectURL(new Blob(
          ['fetch("${closed.url}").finally(() => postMessage(0))']))).onmessage = end; }),
      ]).then(() => document.body.append("all tried"));</script>`,
  });
  const network = resolving({ "app.example.com": ["127.0.0.1"], "inner.example.com": ["127.0.0.1"] });
  const run = runner(browserOn(network), { hosts: [`App.example.com:${site.port}`] });
  const open = (url) => run({ session: "a", action: "open", url });
  const app = `http://app.example.com:${site.port}`;

  expect((await open(app)).text).toContain(`Not loaded: ${closed.host} is on a private network`);
  await until(async () => expect((await run({ session: "a", action: "read" })).text).toContain("all tried"));
  expect((await run({ session: "a", action: "read" })).text).not.toContain("the file's text");
  for (const url of [closed.url, `${app}/away`, `http://app.example.com:${closed.port}`])
    await expect(open(url)).rejects.toThrow("is on a private network");
  await expect(open(`${app}/file`)).rejects.toThrow("ERR_UNSAFE_REDIRECT");
  expect(closed.connections).toBe(0);
});

test("sessions are apart, a long page comes in parts, and a hung or idle one is closed", {
  timeout: SLOW,
}, async () => {
  const site = await startSite({
    "/in": "<script>document.cookie = 'who=a'</script>",
    "/long": `${"<p>Some words that fill the page.</p>".repeat(300)}<p>The end.</p>`,
    "/hang": '<button onclick="for (;;);">Hang</button>',
  });
  const run = runner(browserOn(resolving({})), { hosts: [site.host] });
  const open = async (session, path) => (await run({ session, action: "open", url: site.url + path })).text;

  await open("a", "/in");
  await expect(run({ session: "b", action: "read" })).rejects.toThrow("No page is open");
  const offset = Number(/Read with offset (\d+)/.exec(await open("a", "/long"))[1]);
  await open("b", "/long");
  expect(site.requests.filter(({ url }) => url === "/long").map(({ cookie }) => cookie)).toEqual([
    "who=a",
    undefined,
  ]);

  const ref = refOf(await open("b", "/hang"), 'button "Hang"');
  await expect(run({ session: "b", action: "click", ref }, AbortSignal.timeout(500))).rejects.toThrow();
  await until(() => expect(run({ session: "b", action: "read" })).rejects.toThrow("No page is open"));
  expect((await run({ session: "a", action: "read", offset })).text).toContain("The end.");

  const brief = runner(browserOn(resolving({})), { hosts: [site.host], idleMinutes: 0.0001 });
  await brief({ session: "a", action: "open", url: site.url });
  await until(() => expect(brief({ session: "a", action: "read" })).rejects.toThrow("No page is open"));
});

test("a canvas is as tall as its content, runs scripts, and has no network or files", {
  timeout: SLOW,
}, async () => {
  const site = await startSite();
  const file = join(scratchFolder(), "secret.js");
  writeFileSync(file, "document.body.style.height = '900px'");
  const run = runner(canvas);
  const draw = async (input) => {
    const { text, body } = await run(input);
    return { text, ...imageDimensionsFromData(await new Response(body).bytes()) };
  };

  const html = `<body style="margin: 0"><img src="${site.url}" hidden>
    <script>document.body.style.height = "300px"</script><script src="file://${file}"></script>`;
  expect(await draw({ html, width: 400 })).toMatchObject({
    width: 400,
    height: 300,
    text: expect.stringContaining("there is no network"),
  });
  expect(site.connections).toBe(0);
  expect(await draw({ html: '<div style="height: 99999px">' })).toMatchObject({
    height: 4000,
    text: expect.stringContaining("cut off"),
  });
  await expect(runner(canvas, { chromium: join(file, "none") })({ html })).rejects.toThrow("no such program");
});

test("only a name whose every address is outside is let through", async () => {
  const network = resolving(
    {
      "public.example.com": ["93.184.216.34", "2606:2800:220:1::1"],
      "mixed.example.com": ["93.184.216.34", "10.0.0.1"],
      "mapped.example.com": ["::ffff:192.168.1.1"],
      "neighbour.example.com": ["2a00:1450:1:2::9"],
      "nas.lan": ["192.168.1.2"],
    },
    ["2a00:1450:1:2::5/64", "192.168.1.7/24"],
  );
  const admit = (host, settings = {}) =>
    addressesFor({ host, port: 80 }, reachSettings.parse(settings), network);

  expect(await admit("public.example.com")).toHaveLength(2);
  await expect(admit("public.example.com", { internet: false })).rejects.toThrow("not under browser.hosts");
  const inside = ["mixed", "mapped", "neighbour"].map((name) => `${name}.example.com`);
  for (const host of [
    ...inside,
    "nas.lan",
    "0x7f.1",
    "::1",
    "0.0.0.0",
    "169.254.1.1",
    "100.64.0.1",
    "fd00::1",
  ])
    await expect(admit(host)).rejects.toThrow("private network");
  expect(await admit("nas.lan.", { hosts: ["NAS.lan:80"] })).toEqual(["192.168.1.2"]);
  expect(await admit("::1", { hosts: ["[::1]"] })).toEqual(["::1"]);
  expect(() => reachSettings.parse({ hosts: ["http://nas.lan/"] })).toThrow("Write a host");
});
