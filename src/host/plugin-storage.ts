import {
  checkedBlobSize,
  checkedKey,
  checkedValue,
  type Facilities,
  STORAGE_LIMITS,
  type Storage,
  storageFull,
} from "nahida-sdk";
import { type Database, throwDriverError } from "../store/database.ts";
import {
  type Datum,
  deleteDatum,
  listKeys,
  objectsOf,
  putDatum,
  readDatum,
  type Shelf,
} from "../store/plugin-data.ts";

export interface StorageAccess {
  plugin: string;
  database(): Promise<Database>;
  bucket: R2Bucket | undefined;
}

interface Coding<Value> {
  write(value: Value): Promise<Pick<Datum, "size" | "object" | "body">>;
  read(datum: Datum): Promise<Value | undefined>;
}

function storageOf<Value>(
  { plugin, database, bucket }: StorageAccess,
  kind: Shelf["kind"],
  { write, read }: Coding<Value>,
): Storage<Value> {
  const slotOf = (key: string): Shelf & { key: string } => ({ plugin, kind, key: checkedKey(key) });
  async function discard(object: string | null | undefined): Promise<void> {
    if (object && bucket) await objectsOf(bucket, plugin).delete([object]);
  }
  return {
    async get(key) {
      const datum = await readDatum(await database(), slotOf(key)).catch(throwDriverError);
      return datum && read(datum);
    },
    async put(key, value) {
      const datum = { ...slotOf(key), ...(await write(value)) };
      const { isKept, replaced } = await putDatum(await database(), datum).catch(throwDriverError);
      await discard(isKept ? replaced : datum.object);
      if (isKept) return;
      throw storageFull(plugin, STORAGE_LIMITS[datum.object ? "allBlobBytes" : "allValueBytes"]);
    },
    delete: async (key) => discard(await deleteDatum(await database(), slotOf(key)).catch(throwDriverError)),
    list: async (prefix = "") =>
      listKeys(await database(), { plugin, kind }, checkedKey(prefix, 0)).catch(throwDriverError),
  };
}

const VALUES: Coding<unknown> = {
  write: async (value) => ({ ...checkedValue(value), object: null }),
  read: async ({ body }) => JSON.parse(body ?? "null"),
};

function blobCoding({ plugin, bucket }: StorageAccess): Coding<Uint8Array> {
  const objects = bucket && objectsOf(bucket, plugin);
  return {
    async write(bytes) {
      const size = checkedBlobSize(bytes, { hasBucket: Boolean(objects) });
      if (!objects) return { size, body: bytes.toBase64(), object: null };
      // A name of its own, so that a write that is refused leaves the last one whole.
      const object = crypto.randomUUID();
      await objects.put(object, bytes);
      return { size, object, body: null };
    },
    read: async ({ object, body }) => (object ? objects?.get(object) : Uint8Array.fromBase64(body ?? "")),
  };
}

export function pluginStorage(access: StorageAccess): Pick<Facilities, "store" | "blobs"> {
  return { store: storageOf(access, "value", VALUES), blobs: storageOf(access, "blob", blobCoding(access)) };
}
