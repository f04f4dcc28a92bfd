import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { packTar, unpackTar } from "modern-tar";
import { expect, test } from "vitest";
import { ArchiveWriter, DamagedArchive, readArchive } from "../../src/cli/backup/archive.ts";

const SEEDED = { seed: 20_270_104, numRuns: 150 };
const source = { version: "1.0.0", databaseSchema: 1, sessionSchema: 1, keyCheck: "check" };

const sliceOf = (id, rows) => ({
  kind: "session",
  id,
  schema: [],
  sequences: {},
  tables: [{ name: "history", columns: ["entry"], rows: rows.map((cell) => [cell]) }],
});

async function write(parts) {
  const archive = new ArchiveWriter({ madeAt: 1, source });
  const bytes = buffer(archive.readable);
  await Promise.all(
    parts.map((part) =>
      part.key ? archive.addObject(part.key, part.body.length, [part.body]) : archive.addSlice(part),
    ),
  );
  await archive.finish();
  return bytes;
}

async function read(bytes) {
  const parts = [];
  for await (const part of readArchive(new Blob([bytes]).stream()))
    parts.push(part.slice ?? { key: part.key, body: new Uint8Array(await buffer(part.body)) });
  return parts;
}

/** As a check does, which skips the objects' bodies. */
const check = (bytes) => Array.fromAsync(readArchive(new Blob([bytes]).stream()));

const PARTS = [
  sliceOf("telegram:1", ["你好", 1.5, null, { base64: "AAE=" }]),
  { key: `sessions/${"long/".repeat(40)}`, body: Uint8Array.from({ length: 700 }, (_, at) => at) },
  sliceOf("telegram:2", ["second"]),
];

test("what is written is read back, whatever the names and the bytes", async () => {
  const text = fc.string({ unit: "binary", minLength: 1, maxLength: 200, size: "max" });
  const part = fc.oneof(
    fc.record({ key: text, body: fc.uint8Array({ maxLength: 1100, size: "max" }) }),
    fc.tuple(text, fc.array(text)).map(([id, rows]) => sliceOf(id, rows)),
  );
  const property = fc.asyncProperty(fc.array(part, { maxLength: 5 }), async (parts) => {
    expect(await read(await write(parts))).toEqual(parts);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test.each(["file", "tar inside it"])(
  "damage to the %s is refused, or leaves every part as it was",
  async (layer) => {
    const whole = await write(PARTS);
    const [bytes, pack] = layer === "file" ? [whole, (same) => same] : [gunzipSync(whole), gzipSync];
    const damage = fc.record({
      at: fc.noBias(fc.nat(bytes.length - 1)),
      removed: fc.constantFrom(0, 1, 1, 512, 1024, Infinity),
      added: fc.uint8Array({ maxLength: 2 }),
    });
    let refused = 0;
    const property = fc.asyncProperty(damage, async ({ at, removed, added }) => {
      const damaged = pack(Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]));
      const error = await check(damaged).then(
        () => undefined,
        (error) => error,
      );
      if (!error) return void expect(await read(damaged)).toEqual(PARTS);
      expect(error).toBeInstanceOf(DamagedArchive);
      refused++;
    });
    await fc.assert(property, SEEDED);
    expect(refused).toBeGreaterThan(SEEDED.numRuns / 2);
  },
);

test("a well-formed tar is refused if an entry is missing, repeated, moved or from a later format", async () => {
  const entries = await unpackTar(gunzipSync(await write(PARTS)));
  const repacked = async (changed) => check(gzipSync(await packTar(changed)));
  await expect(repacked(entries)).resolves.toHaveLength(PARTS.length);
  for (const [at, entry] of entries.entries()) {
    const moved = entries.toSpliced(at, 1).toSpliced(at === 0 ? 1 : at - 1, 0, entry);
    for (const changed of [entries.toSpliced(at, 1), entries.toSpliced(at, 0, entry), moved])
      await expect(repacked(changed)).rejects.toBeInstanceOf(DamagedArchive);
  }
  const only = (body) => repacked([{ header: { name: "manifest.json", size: body.length }, body }]);
  await expect(only('{"nahidaBackup":2}')).rejects.toThrow("has format 2");
  await expect(only(" ".repeat(20_000_001))).rejects.toThrow("too large");
});

test("a large object streams through the writer and the reader, which hold little of it", async () => {
  const [chunk, chunks] = [randomBytes(100_000), 300];
  let [ahead, most] = [0, 0];
  async function* body() {
    for (let count = 0; count < chunks; count++) {
      ahead += chunk.length;
      most = Math.max(most, ahead);
      yield chunk;
    }
  }
  const archive = new ArchiveWriter({ madeAt: 1, source });
  const written = archive.addObject("large", chunks * chunk.length, body()).then(() => archive.finish());
  for await (const part of readArchive(archive.readable))
    for await (const { length } of part.body) ahead -= length;
  await written;
  expect(ahead).toBe(0);
  expect(most).toBeLessThan(15_000_000);
});
