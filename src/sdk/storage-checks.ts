// What the bot and the mock both check before they store anything. Each throws an `InputError`.
import { InputError } from "./errors.ts";
import { STORAGE_LIMITS } from "./facilities.ts";

/** @example checkedKey(prefix, 0) */
export function checkedKey(key: string, least = 1): string {
  const most = STORAGE_LIMITS.keyLength;
  if (typeof key === "string" && key.length >= least && key.length <= most && key.isWellFormed()) return key;
  throw new InputError(`A key is text of 1 to ${most} characters.`);
}

function checkedSize(size: number, most: number, what: string): number {
  if (size > most) throw new InputError(`${what} may have ${most} bytes at most, and this has ${size}.`);
  return size;
}

/** @example const { body, size } = checkedValue({ stars: 42 }); */
export function checkedValue(value: unknown): { body: string; size: number } {
  const body: string | undefined = JSON.stringify(value);
  if (body === undefined) throw new InputError("A value must be JSON. To remove one, delete its key.");
  return {
    body,
    size: checkedSize(new TextEncoder().encode(body).length, STORAGE_LIMITS.valueBytes, "A value"),
  };
}

/** @example const size = checkedBlobSize(bytes, { hasBucket: true }); */
export function checkedBlobSize(bytes: Uint8Array, { hasBucket }: { hasBucket: boolean }): number {
  if (!(bytes instanceof Uint8Array)) throw new InputError("A blob must be a Uint8Array.");
  return hasBucket
    ? checkedSize(bytes.length, STORAGE_LIMITS.blobBytes, "A blob")
    : checkedSize(bytes.length, STORAGE_LIMITS.blobBytesWithoutBucket, "Without an R2 bucket, a blob");
}

/** @example throw storageFull("stars", STORAGE_LIMITS.allValueBytes) */
export function storageFull(plugin: string, bytes: number): InputError {
  return new InputError(
    `The storage of ${plugin} is full: it holds ${STORAGE_LIMITS.keys} keys and ${bytes} bytes.`,
  );
}
