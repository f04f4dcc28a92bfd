import { and, eq } from "drizzle-orm";
import { randomCode } from "../../../core/codes.ts";
import { BucketBlobs } from "../../../store/blobs.ts";
import { blobs, pieces } from "../schema.ts";
import { tidyLater } from "./seen.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

const PIECE_BYTES = 1_000_000;

const insertBlob = statement((database) =>
  database
    .insert(blobs)
    .values({ key: param("key"), name: param("name"), bytes: param("bytes"), at: param("at") })
    .prepare(),
);
const selectBlob = statement((database) =>
  database
    .select()
    .from(blobs)
    .where(eq(blobs.key, param("key")))
    .prepare(),
);
const selectOldest = statement((database) =>
  database.select().from(blobs).orderBy(blobs.seq).limit(1).prepare(),
);
const deleteBlob = statement((database) =>
  database
    .delete(blobs)
    .where(eq(blobs.key, param("key")))
    .prepare(),
);
const insertPiece = statement((database) =>
  database
    .insert(pieces)
    .values({ key: param("key"), piece: param("piece"), body: param("body") })
    .prepare(),
);
const selectPiece = statement((database) =>
  database
    .select({ body: pieces.body })
    .from(pieces)
    .where(and(eq(pieces.key, param("key")), eq(pieces.piece, param("piece"))))
    .prepare(),
);
const deletePieces = statement((database) =>
  database
    .delete(pieces)
    .where(eq(pieces.key, param("key")))
    .prepare(),
);

type BlobRow = typeof blobs.$inferSelect;

export interface NamedBytes {
  name: string;
  bytes: Uint8Array;
}

/** A session's large bodies: in R2 if the bot has a bucket, and else in a table that no turn reads. */
export class Blobs {
  readonly #store: Store;
  readonly #bucket: BucketBlobs | undefined;

  constructor(store: Store, bucket: R2Bucket | undefined, session: string) {
    this.#store = store;
    this.#bucket = bucket && new BucketBlobs(bucket, `sessions/${encodeURIComponent(session)}/`);
  }

  /** Returns the blob's id. The oldest go if the session would hold more than `quota` bytes. */
  async put(kind: "text" | "img" | "file", { name, bytes }: NamedBytes, quota: number): Promise<string> {
    const store = this.#store;
    const key = `${kind}_${randomCode(8).toLowerCase()}`;
    await this.#bucket?.put(key, bytes);
    const evicted = store.commit(() => {
      store.need(blobs);
      store.need(pieces);
      const keys = this.#evictWhile(() => store.state.blobBytes > quota - bytes.length);
      insertBlob(store).run({ key, name, bytes: bytes.length, at: Date.now() });
      tidyLater(store);
      store.state.blobBytes += bytes.length;
      for (let piece = 0; !this.#bucket && (piece === 0 || piece * PIECE_BYTES < bytes.length); piece++) {
        insertPiece(store).run({
          key,
          piece,
          body: bytes.subarray(piece * PIECE_BYTES, (piece + 1) * PIECE_BYTES),
        });
      }
      return keys;
    });
    await this.#bucket?.delete(evicted);
    return key;
  }

  #evictWhile(isSurplus: (oldest: BlobRow) => boolean): string[] {
    const keys: string[] = [];
    for (;;) {
      const oldest = selectOldest(this.#store).get();
      if (!oldest || !isSurplus(oldest)) return keys;
      this.#remove(oldest);
      keys.push(oldest.key);
    }
  }

  #remove(row: BlobRow): void {
    deleteBlob(this.#store).run(row);
    deletePieces(this.#store).run(row);
    this.#store.state.blobBytes -= row.bytes;
  }

  /** Returns when the oldest that stays was stored. */
  async deleteBefore(time: number): Promise<number> {
    const store = this.#store;
    if (!store.has(blobs)) return Infinity;
    const keys = store.commit(() => this.#evictWhile((oldest) => oldest.at < time));
    await this.#bucket?.delete(keys);
    return selectOldest(store).get()?.at ?? Infinity;
  }

  async delete(keys: string[]): Promise<void> {
    const store = this.#store;
    if (!store.has(blobs)) return;
    await this.#bucket?.delete(keys);
    store.commit(() => {
      for (const row of keys.flatMap((key) => selectBlob(store).get({ key }) ?? [])) this.#remove(row);
    });
  }

  describe(key: string): BlobRow | undefined {
    return this.#store.has(blobs) ? selectBlob(this.#store).get({ key }) : undefined;
  }

  /** The table comes first, so that what it holds stays readable once a bucket is added. */
  async get(key: string): Promise<NamedBytes | undefined> {
    const store = this.#store;
    const row = this.describe(key);
    if (!row) return undefined;
    let bytes: Uint8Array | undefined;
    // One piece at a time, so that a large file is in memory once.
    for (let piece = 0; piece === 0 || piece * PIECE_BYTES < row.bytes; piece++) {
      const body = selectPiece(store).get({ key, piece })?.body;
      if (!body) break;
      bytes ??= new Uint8Array(row.bytes);
      bytes.set(body, piece * PIECE_BYTES);
    }
    bytes ??= await this.#bucket?.get(key);
    return bytes && { name: row.name, bytes };
  }

  async deleteAll(): Promise<void> {
    const store = this.#store;
    store.commit(() => {
      store.empty(blobs);
      store.empty(pieces);
      store.state.blobBytes = 0;
    });
    await this.#bucket?.deleteAll();
  }
}
