import { InputError } from "../errors.ts";
import { type Facilities, STORAGE_LIMITS as LIMITS, type Storage } from "../facilities.ts";

const total = (held: Map<string, Uint8Array>): number =>
  [...held.values()].reduce((sum, { length }) => sum + length, 0);

/** A plugin's storage in memory, with the limits of a bot that has a bucket. It keeps copies, as bytes. */
export function memoryStorage(): Pick<Facilities, "store" | "blobs"> {
  const values = new Map<string, Uint8Array>();
  const blobs = new Map<string, Uint8Array>();

  function storage<Value>(
    held: Map<string, Uint8Array>,
    most: { each: number; all: number },
    encode: (value: Value) => Uint8Array,
    decode: (bytes: Uint8Array) => Value,
  ): Storage<Value> {
    return {
      async get(key) {
        const bytes = held.get(key);
        return bytes && decode(bytes);
      },
      async put(key, value) {
        const bytes = encode(value);
        if (key === "" || key.length > LIMITS.keyLength || !key.isWellFormed())
          throw new InputError(`A key has 1 to ${LIMITS.keyLength} characters.`);
        if (bytes.length > most.each) throw new InputError(`A key holds ${most.each} bytes at most.`);
        if (!held.has(key) && values.size + blobs.size >= LIMITS.keys)
          throw new InputError(`A plugin has ${LIMITS.keys} keys at most.`);
        if (total(held) - (held.get(key)?.length ?? 0) + bytes.length > most.all)
          throw new InputError(`These keys together hold ${most.all} bytes at most.`);
        held.set(key, bytes);
      },
      delete: async (key) => void held.delete(key),
      list: async (prefix = "") => [...held.keys()].filter((key) => key.startsWith(prefix)).sort(),
    };
  }

  function toJson(value: unknown): Uint8Array {
    const json = JSON.stringify(value);
    if (json === undefined) throw new InputError("A value must be JSON.");
    return new TextEncoder().encode(json);
  }
  const fromJson = (bytes: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(bytes));
  const copy = (bytes: Uint8Array): Uint8Array => new Uint8Array(bytes);
  return {
    store: storage(values, { each: LIMITS.valueBytes, all: LIMITS.allValueBytes }, toJson, fromJson),
    blobs: storage(blobs, { each: LIMITS.blobBytes, all: LIMITS.allBlobBytes }, copy, copy),
  };
}
