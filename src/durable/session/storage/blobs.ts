import { eq } from "drizzle-orm";
import { randomCode } from "../../../core/codes.ts";
import { BucketBlobs } from "../../../store/blobs.ts";
import { blobs, pieces } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

const PIECE_BYTES = 1_000_000;

const insertBlob = statement((database) =>
  database
    .insert(blobs)
    .values({ key: param("key"), name: param("name"), bytes: param("bytes") })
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
const selectPieces = statement((database) =>
  database
    .select({ body: pieces.body })
    .from(pieces)
    .where(eq(pieces.key, param("key")))
    .orderBy(pieces.piece)
    .prepare(),
);
const deletePieces = statement((database) =>
  database
    .delete(pieces)
    .where(eq(pieces.key, param("key")))
    .prepare(),
);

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
      const keys = this.#evictDownTo(quota - bytes.length);
      insertBlob(store).run({ key, name, bytes: bytes.length });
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

  #evictDownTo(total: number): string[] {
    const store = this.#store;
    const keys: string[] = [];
    while (store.state.blobBytes > total) {
      const oldest = selectOldest(store).get();
      if (!oldest) break;
      deleteBlob(store).run(oldest);
      deletePieces(store).run(oldest);
      store.state.blobBytes -= oldest.bytes;
      keys.push(oldest.key);
    }
    return keys;
  }

  /** The table comes first, so that what it holds stays readable once a bucket is added. */
  async get(key: string): Promise<NamedBytes | undefined> {
    const name = this.#store.has(blobs) ? selectBlob(this.#store).get({ key })?.name : undefined;
    if (name === undefined) return undefined;
    const bodies = selectPieces(this.#store)
      .all({ key })
      .map((piece) => piece.body);
    const bytes = await (bodies.length > 0 ? new Blob(bodies).bytes() : this.#bucket?.get(key));
    return bytes && { name, bytes };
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
