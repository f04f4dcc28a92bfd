const LIST_PAGE = 1000;

/** Bodies that are too large for a row, under one prefix of the bucket. */
export class BucketBlobs {
  readonly #bucket: R2Bucket;
  readonly #prefix: string;

  constructor(bucket: R2Bucket, prefix: string) {
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  async put(key: string, body: Uint8Array): Promise<void> {
    await this.#bucket.put(this.#prefix + key, body);
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    return (await this.#bucket.get(this.#prefix + key))?.bytes();
  }

  async delete(keys: string[]): Promise<void> {
    for (let at = 0; at < keys.length; at += LIST_PAGE) {
      await this.#bucket.delete(keys.slice(at, at + LIST_PAGE).map((key) => this.#prefix + key));
    }
  }

  async deleteAll(): Promise<void> {
    for (let more = true; more; ) {
      const page = await this.#bucket.list({ prefix: this.#prefix, limit: LIST_PAGE });
      if (page.objects.length > 0) await this.#bucket.delete(page.objects.map((object) => object.key));
      more = page.truncated;
    }
  }
}
