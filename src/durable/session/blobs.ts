import { eq } from "drizzle-orm";
import { BucketBlobs } from "../../store/blobs.ts";
import { blobs } from "./schema.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

const PIECE_BYTES = 1_000_000;

const insertPiece = statement((database) =>
  database
    .insert(blobs)
    .values({ key: param("key"), piece: param("piece"), body: param("body") })
    .prepare(),
);
const selectPieces = statement((database) =>
  database
    .select({ body: blobs.body })
    .from(blobs)
    .where(eq(blobs.key, param("key")))
    .orderBy(blobs.piece)
    .prepare(),
);

/** A session's large bodies: in R2 if the bot has a bucket, and else in a table that no turn reads. */
export class Blobs {
  readonly #store: Store;
  readonly #bucket: BucketBlobs | undefined;

  constructor(store: Store, bucket: R2Bucket | undefined, session: string) {
    this.#store = store;
    this.#bucket = bucket && new BucketBlobs(bucket, `sessions/${encodeURIComponent(session)}/`);
  }

  async put(key: string, body: Uint8Array): Promise<void> {
    if (this.#bucket) return this.#bucket.put(key, body);
    this.#store.commit(() => {
      for (let piece = 0; piece * PIECE_BYTES < body.length; piece++) {
        const start = piece * PIECE_BYTES;
        insertPiece(this.#store).run({ key, piece, body: body.subarray(start, start + PIECE_BYTES) });
      }
    });
  }

  /** The table comes first, so that what it holds stays readable once a bucket is added. */
  async get(key: string): Promise<Uint8Array | undefined> {
    const pieces = selectPieces(this.#store).all({ key });
    return pieces.length > 0 ? new Blob(pieces.map((piece) => piece.body)).bytes() : this.#bucket?.get(key);
  }

  async deleteAll(): Promise<void> {
    this.#store.commit(() => this.#store.empty(blobs));
    await this.#bucket?.deleteAll();
  }
}
