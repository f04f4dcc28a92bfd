import type { ModelTag, Usage } from "./provider.ts";

/** What one plugin may keep. Without an R2 bucket, blobs count as values do. */
export const STORAGE_LIMITS = {
  keyLength: 256,
  /** Of values and blobs together. */
  keys: 1000,
  valueBytes: 100_000,
  allValueBytes: 5_000_000,
  blobBytes: 20_000_000,
  /** In Base64 it still fits a row. */
  blobBytesWithoutBucket: 1_000_000,
  allBlobBytes: 200_000_000,
} as const;

/** Storage that is this plugin's alone, and the same in every chat. Past a limit it throws an `InputError`. */
export interface Storage<Value> {
  get(key: string): Promise<Value | undefined>;
  put(key: string, value: Value): Promise<void>;
  delete(key: string): Promise<void>;
  /** The keys, in order. */
  list(prefix?: string): Promise<string[]>;
}

export interface ModelQuestion {
  prompt: string;
  system?: string;
  /** Defaults to `cheap`. With no model so tagged, the bot's own answers. */
  tag?: Extract<ModelTag, "primary" | "cheap">;
  /** Defaults to 1,024. */
  maxOutputTokens?: number;
}

export interface ModelAnswer {
  text: string;
  /** `provider/model` */
  model: string;
  usage?: Usage;
}

/** What every handler can use, with a caller or without. Each needs its permission. */
export interface Facilities {
  /** JSON values. */
  store: Storage<unknown>;
  blobs: Storage<Uint8Array>;
  /**
   * Puts Markdown in the outbox of `"owners"`, an identity or a session that the bot has been spoken to in.
   * A `key` that the chat has had in the last three days sends nothing. In a tool or command the caller's
   * rights hold too: only an owner reaches another chat.
   */
  send(to: string, markdown: string, options?: { key?: string }): Promise<void>;
  /** One call with no tools or history. It counts against the caller's caps or, with none, the plugin's. */
  askModel(question: ModelQuestion): Promise<ModelAnswer>;
  /** The value of a variable. */
  secret(name: string): Promise<string | undefined>;
}
