// A backup is a gzipped tar: the manifest, then slices and objects in any order, then a digest of them all.
import { createHash, type Hash } from "node:crypto";
import { pipeline, type Transform } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGunzip, createGzip } from "node:zlib";
import { createTarDecoder, createTarPacker } from "modern-tar";
import * as z from "zod";
import { MAX_SLICE_BYTES, slice, source } from "../../api/routes/backup.ts";
import { explain, NahidaError } from "../../sdk/errors.ts";

const FORMAT = 1;
const MANIFEST = "manifest.json";
const DIGEST = "sha256";
const SLICES = "slices/";
const OBJECTS = "bucket/";

const manifest = z.object({ madeAt: z.number(), source });
const format = z.object({ nahidaBackup: z.int() });

export type Manifest = z.output<typeof manifest>;
export type Bytes = AsyncIterable<Uint8Array>;

export type Part =
  | { kind: "slice"; json: Uint8Array; slice: z.output<typeof slice> }
  | { kind: "object"; key: string; bytes: number; body: Bytes };

export class DamagedArchive extends NahidaError {
  override name = "DamagedArchive";
}

/**
 * Node's own `CompressionStream` and `DecompressionStream` take in thousands of chunks ahead of their reader, and
 * so would hold a whole archive. A failure on either side reaches the reader of the result.
 */
function through(source: Bytes, zlib: Transform): Transform {
  pipeline(source, zlib, () => undefined);
  return zlib;
}

async function* hashed(hash: Hash, name: string, size: number, body: Bytes | Uint8Array[]): Bytes {
  hash.update(JSON.stringify([name, size]));
  for await (const chunk of body) {
    hash.update(chunk);
    yield chunk;
  }
}

/** Entries may be added side by side. Each waits for its turn, and for room in `readable`. */
export class ArchiveWriter {
  readonly #packer = createTarPacker();
  readonly #hash = createHash("sha256");
  readonly readable = through(this.#packer.readable, createGzip());
  #line = Promise.resolve();
  #slices = 0;

  constructor(about: Manifest) {
    // The next entry fails with it.
    this.#addText(MANIFEST, JSON.stringify({ nahidaBackup: FORMAT, ...about })).catch(() => undefined);
  }

  addSlice(one: z.output<typeof slice>): Promise<void> {
    return this.#addText(`${SLICES}${++this.#slices}.json`, JSON.stringify(one));
  }

  addObject(key: string, bytes: number, body: Bytes | Uint8Array[]): Promise<void> {
    return this.#add(OBJECTS + encodeURIComponent(key), bytes, body);
  }

  async finish(): Promise<void> {
    await this.#line;
    await this.#addText(DIGEST, this.#hash.copy().digest("hex"));
    this.#packer.controller.finalize();
  }

  #addText(name: string, text: string): Promise<void> {
    const bytes = new TextEncoder().encode(text);
    return this.#add(name, bytes.length, [bytes]);
  }

  #add(name: string, size: number, body: Bytes | Uint8Array[]): Promise<void> {
    this.#line = this.#line.then(() =>
      ReadableStream.from(hashed(this.#hash, name, size, body)).pipeTo(
        this.#packer.controller.add({ name, size, mode: 0o600 }),
      ),
    );
    return this.#line;
  }
}

function manifestIn(json: unknown): Manifest {
  const { nahidaBackup } = format.parse(json);
  if (nahidaBackup <= FORMAT) return manifest.parse(json);
  throw new DamagedArchive(`The backup has format ${nahidaBackup}, and this Nahida reads up to ${FORMAT}.`, {
    fix: "Update Nahida.",
  });
}

function damaged(error: unknown): unknown {
  if (error instanceof DamagedArchive || (error instanceof Error && "syscall" in error)) return error;
  // A parser's own words would quote people's messages.
  const why =
    error instanceof SyntaxError || error instanceof z.ZodError
      ? "an entry is not what it should be"
      : explain(error) || "it cannot be unpacked";
  return new DamagedArchive(`The file is damaged, or is no Nahida backup (${why.replace(/\.$/, "")}).`);
}

/** Yields the parts, and at the end checks that none was changed or lost. An object's body is read before the next. */
export async function* readArchive(file: Bytes): AsyncGenerator<Part, Manifest & { digest: string }> {
  const hash = createHash("sha256");
  let about: Manifest | undefined;
  let digest: string | undefined;
  try {
    const entries = ReadableStream.from(through(file, createGunzip())).pipeThrough(
      createTarDecoder({ strict: true }),
    );
    for await (const { header, body: raw } of entries) {
      const { name, size } = header;
      if (digest !== undefined) throw new Error("it goes on after its end");
      if (!about && name !== MANIFEST) throw new Error("it has no manifest");
      const digestSoFar = name === DIGEST ? hash.copy().digest("hex") : undefined;
      const body = hashed(hash, name, size, raw);
      if (name.startsWith(OBJECTS)) {
        yield { kind: "object", key: decodeURIComponent(name.slice(OBJECTS.length)), bytes: size, body };
        for await (const _ of body);
        continue;
      }
      if (size > MAX_SLICE_BYTES) throw new Error("an entry is too large");
      const json = await buffer(body);
      const text = json.toString();
      if (!about) about = manifestIn(JSON.parse(text));
      else if (name !== DIGEST) yield { kind: "slice", json, slice: slice.parse(JSON.parse(text)) };
      else if (text === digestSoFar) digest = text;
      else throw new Error("its content does not match its digest");
    }
    if (!about || !digest) throw new Error("it ends too soon");
    return { ...about, digest };
  } catch (error) {
    throw damaged(error);
  }
}
