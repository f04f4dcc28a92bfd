import { type Facilities, STORAGE_LIMITS as LIMITS, type Storage } from "../facilities.ts";
import { checkedBlobSize, checkedKey, checkedValue, storageFull } from "../storage-checks.ts";

interface Kept<Value> {
  size: number;
  copy(): Value;
}

function keptValue(value: unknown): Kept<unknown> {
  const { body, size } = checkedValue(value);
  return { size, copy: () => JSON.parse(body) };
}

function keptBlob(given: Uint8Array): Kept<Uint8Array> {
  const size = checkedBlobSize(given, { hasBucket: true });
  const bytes = new Uint8Array(given);
  return { size, copy: () => new Uint8Array(bytes) };
}

/** A plugin's storage in memory, with the limits of a bot that has a bucket. */
export function memoryStorage(plugin: string): Pick<Facilities, "store" | "blobs"> {
  const values = new Map<string, Kept<unknown>>();
  const blobs = new Map<string, Kept<Uint8Array>>();

  function storage<Value>(
    held: Map<string, Kept<Value>>,
    mostBytes: number,
    keep: (value: Value) => Kept<Value>,
  ): Storage<Value> {
    return {
      get: async (key) => held.get(checkedKey(key))?.copy(),
      async put(key, value) {
        const old = held.get(checkedKey(key));
        const kept = keep(value);
        const bytes = [...held.values()].reduce((sum, { size }) => sum + size, kept.size - (old?.size ?? 0));
        if (bytes > mostBytes || (!old && values.size + blobs.size >= LIMITS.keys))
          throw storageFull(plugin, mostBytes);
        held.set(key, kept);
      },
      delete: async (key) => void held.delete(checkedKey(key)),
      async list(given = "") {
        const prefix = checkedKey(given, 0);
        return [...held.keys()].filter((key) => key.startsWith(prefix)).sort();
      },
    };
  }

  return {
    store: storage(values, LIMITS.allValueBytes, keptValue),
    blobs: storage(blobs, LIMITS.allBlobBytes, keptBlob),
  };
}
