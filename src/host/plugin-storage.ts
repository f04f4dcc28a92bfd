import { type Facilities, InputError, STORAGE_LIMITS, type Storage } from "nahida-sdk";
import { type Database, driverError } from "../store/database.ts";
import {
  type Datum,
  deleteDatum,
  listKeys,
  objectsOf,
  putDatum,
  readDatum,
  type Shelf,
} from "../store/plugin-data.ts";

/** In Base64 it still fits a row. */
const BLOB_BYTES_IN_ROW = 1_000_000;

export interface StorageAccess {
  plugin: string;
  database(): Promise<Database>;
  bucket: R2Bucket | undefined;
}

interface Coding<Value> {
  write(value: Value): Promise<Pick<Datum, "size" | "object" | "body">>;
  read(datum: Datum): Promise<Value | undefined>;
}

function checkedKey(key: string, least = 1): string {
  const most = STORAGE_LIMITS.keyLength;
  if (typeof key === "string" && key.length >= least && key.length <= most && key.isWellFormed()) return key;
  throw new InputError(`A key is text of 1 to ${most} characters.`);
}

function checkedSize(size: number, most: number, what: string): number {
  if (size > most) throw new InputError(`${what} may have ${most} bytes at most, and this has ${size}.`);
  return size;
}

function unwrap(error: unknown): never {
  throw driverError(error);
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
      const datum = await readDatum(await database(), slotOf(key)).catch(unwrap);
      return datum && read(datum);
    },
    async put(key, value) {
      const datum = { ...slotOf(key), ...(await write(value)) };
      const { isKept, replaced } = await putDatum(await database(), datum).catch(unwrap);
      await discard(isKept ? replaced : datum.object);
      if (isKept) return;
      const { keys, allBlobBytes, allValueBytes } = STORAGE_LIMITS;
      const bytes = datum.object ? allBlobBytes : allValueBytes;
      throw new InputError(`The storage of ${plugin} is full: it holds ${keys} keys and ${bytes} bytes.`);
    },
    delete: async (key) => discard(await deleteDatum(await database(), slotOf(key)).catch(unwrap)),
    list: async (prefix = "") =>
      listKeys(await database(), { plugin, kind }, checkedKey(prefix, 0)).catch(unwrap),
  };
}

const VALUES: Coding<unknown> = {
  async write(value) {
    const body: string | undefined = JSON.stringify(value);
    if (body === undefined) throw new InputError("A value must be JSON. To remove one, delete its key.");
    const size = checkedSize(new TextEncoder().encode(body).length, STORAGE_LIMITS.valueBytes, "A value");
    return { size, body, object: null };
  },
  read: async ({ body }) => JSON.parse(body ?? "null"),
};

function blobCoding({ plugin, bucket }: StorageAccess): Coding<Uint8Array> {
  const objects = bucket && objectsOf(bucket, plugin);
  return {
    async write(bytes) {
      if (!(bytes instanceof Uint8Array)) throw new InputError("A blob must be a Uint8Array.");
      if (!objects) {
        const size = checkedSize(bytes.length, BLOB_BYTES_IN_ROW, "Without an R2 bucket, a blob");
        return { size, body: bytes.toBase64(), object: null };
      }
      const size = checkedSize(bytes.length, STORAGE_LIMITS.blobBytes, "A blob");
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
