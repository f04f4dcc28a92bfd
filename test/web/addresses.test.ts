import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { startRuntime } from "../../src/cli/runtime.ts";
import { readWranglerConfig } from "../../src/cli/wrangler-config.ts";
import { isPublicAddress } from "../../src/sdk/public-addresses.ts";

const isPublic = (host) => isPublicAddress(new URL(`http://${host}/`));

test("local names and special addresses are not public, and ordinary ones are", () => {
  const special = `localhost LOCALHOST. localhost.. a.localhost nas printer.local db.internal router.home.arpa
    0 0.0.0.0 127.1 127.0.0.1. 127.0.0.1.. １２７。０。０。１ %31%32%37.0.0.1 example.com@10.0.0.1 100.64.0.1 198.18.0.1
    224.0.0.1 255.255.255.255 [::] [::1] [fe80::1] [fd00::1] [fec0::1] [ff02::1] [2001:db8::1] [2001::1]`;
  expect(special.split(/\s+/).filter(isPublic)).toEqual([]);
  const ordinary =
    "example.com example.com.:8080 例子.中国 local.example.com 10.example.com 172.32.0.1 [2600::1]";
  expect(ordinary.split(" ").filter((host) => !isPublic(host))).toEqual([]);
  expect(isPublicAddress(new URL("ftp://example.com/"))).toBe(false);
});

test("no spelling makes a private IPv4 address public", async () => {
  const blocks = [
    [0x0a000000, 24],
    [0x7f000000, 24],
    [0xa9fe0000, 16],
    [0xac100000, 20],
    [0xc0a80000, 16],
  ];
  const property = fc.property(fc.constantFrom(...blocks), fc.nat(), ([start, bits], offset) => {
    const number = start + (offset % 2 ** bits);
    const octets = [24, 16, 8, 0].map((shift) => (number >>> shift) & 255);
    const groups = `${(number >>> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
    const spellings = [
      octets.join("."),
      `${number}`,
      `0x${number.toString(16)}`,
      `${octets[0]}.${number & 0xffffff}`,
      octets.map((octet) => `0${octet.toString(8)}`).join("."),
      ...["::", "::ffff:", "::ffff:0:", "64:ff9b::"].map((prefix) => `[${prefix}${groups}]`),
      `[2002:${groups}::]`,
    ];
    expect(spellings.filter(isPublic)).toEqual([]);
  });
  await fc.assert(property, { seed: 1 });
});

test("the local runtime's public network refuses a name once it has resolved to loopback", async () => {
  const paths = [];
  const server = createServer((request, response) => response.end(String(paths.push(request.url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const own = `http://localhost:${server.address().port}`;
  const worker = `export default { async fetch(request, env) {
    const tries = [fetch("${own}/plain"), env.PUBLIC_NETWORK.fetch("${own}/public")];
    return Response.json((await Promise.allSettled(tries)).map(({ status }) => status));
  } }`;
  const dataDir = mkdtempSync(join(tmpdir(), "nahida-test-"));
  const runtime = await startRuntime({
    bundle: { modules: { "index.js": worker } },
    dataDir,
    port: 0,
    variables: {},
    wrangler: { ...readWranglerConfig(), durable_objects: { bindings: [] } },
    onLog() {},
  });
  onTestFinished(async () => {
    await runtime.stop();
    server.close();
    rmSync(dataDir, { recursive: true, force: true });
  });

  expect(await (await fetch(runtime.url)).json()).toEqual(["fulfilled", "rejected"]);
  expect(paths).toEqual(["/plain"]);
});
