import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { credentialsFor } from "../../src/node/credentials.ts";
import { runNode } from "../../src/node/node.ts";
import { readOffers } from "../../src/node/settings.ts";
import { Bodies } from "../../src/protocol/bodies.ts";
import { MAX_CHUNK } from "../../src/protocol/wire.ts";
import { scratchFolder, startNodeBot, startWire } from "./harness.ts";

test("a call carries 40 MB each way, more than a frame or an RPC holds, though the socket is cut in both", async () => {
  const bot = await startNodeBot({ project: "nodes" });
  const wire = await startWire(bot);
  const home = scratchFolder();
  let runs = 0;
  const mirror = {
    name: "mirror",
    input: z.strictObject({}),
    settings: z.strictObject({}),
    subject: () => [],
    async run(_, { body }) {
      runs++;
      const chunks = [];
      for await (const chunk of body) if (chunks.push(chunk) === 5) wire.cut();
      function* back() {
        for (const [index, chunk] of chunks.entries()) {
          if (index === 10) wire.cut();
          yield chunk;
        }
      }
      const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
      return { text: "mirrored", data: { size }, body: ReadableStream.from(back()) };
    },
  };
  writeFileSync(join(home, "node.yaml"), 'mirror: { policy: { allow: ["*"] } }');
  const stopping = new AbortController();
  const lines = [];
  const running = runNode({
    home,
    credentials: await credentialsFor(home, wire.url, await bot.pairingCode()),
    offers: readOffers(home, [mirror]),
    signal: stopping.signal,
    log: (line) => lines.push(line),
  });
  onTestFinished(() => stopping.abort() ?? running);

  await bot.send([["bulk", { size: 40_000_000 }]]);
  expect(await bot.replies(1, 1, 50_000)).toEqual(["results: mirrored 40000000 intact"]);
  expect(lines.filter((line) => line.startsWith("Connected"))).toHaveLength(3);
  expect(await bot.ask([["bulk", { size: 0 }]])).toBe("results: mirrored 0 intact");
  expect(runs).toBe(2);
}, 60_000);

/** Two sides of a connection that loses the frames whose numbers are given, and then reconnects. */
function pair(lost = []) {
  let count = 0;
  const towards = (side) => (frame, parts) => {
    const bytes = Buffer.concat(parts ?? []);
    expect(bytes.length).toBeLessThanOrEqual(MAX_CHUNK);
    const isLost = lost.includes(count++);
    setImmediate(() => (isLost ? sides.reader.resume() : sides[side].receive(frame, bytes)));
  };
  const sides = { sender: new Bodies(towards("reader")), reader: new Bodies(towards("sender")) };
  return sides;
}

test("a body arrives whole, however it is cut up and whichever frames are lost", async () => {
  const data = Buffer.from(new Uint8Array(4 * MAX_CHUNK).map((_, index) => index % 251));
  const size = fc.oneof(fc.nat(5), fc.constantFrom(MAX_CHUNK - 1, MAX_CHUNK, MAX_CHUNK + 1, 3 * MAX_CHUNK));
  const property = fc.asyncProperty(
    fc.array(size, { maxLength: 5 }),
    fc.array(fc.nat(12)),
    async (sizes, lost) => {
      const { sender, reader } = pair(lost);
      const parts = sizes.map((length, index) => data.subarray(index, index + length));
      sender.offer("a", ReadableStream.from(parts));
      const got = Buffer.concat(await Array.fromAsync(reader.open("a")));
      sender.abort("");
      expect(got.equals(Buffer.concat(parts))).toBe(true);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 60 });
});

test("a slow body is passed on as it comes, its failure reaches the reader, and a cancel its source", async () => {
  const { sender, reader } = pair();
  const failing = new TransformStream();
  const writer = failing.writable.getWriter();
  sender.offer("a", failing.readable);
  const reading = reader.open("a").getReader();
  void writer.write(Buffer.from("token"));
  expect(String((await reading.read()).value)).toBe("token");
  await writer.abort(new Error("The disk failed."));
  await expect(reading.read()).rejects.toThrow("The disk failed.");

  const cancelled = Promise.withResolvers();
  sender.offer("b", new ReadableStream({ cancel: cancelled.resolve }));
  await reader.open("b").cancel();
  await cancelled.promise;
});
