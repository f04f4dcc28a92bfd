import { randomUUID } from "node:crypto";
import { type BigIntStats, constants } from "node:fs";
import { link, open, opendir, rename, rm } from "node:fs/promises";
import { codeOf, type Folder, statsOf } from "./folder.ts";

const PAGE = 200;
const MAX_ENTRIES = 100_000;
/** Without O_NONBLOCK, opening a FIFO that has taken a file's place would wait for ever. */
const TO_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY;

export function tooLarge(name: string, maxBytes: number): Error {
  return new Error(
    `${name} is larger than the limit of ${maxBytes} bytes, which is files.maxBytes in node.yaml.`,
  );
}

function requirePlain(name: string, stats: BigIntStats): void {
  if (stats.isDirectory()) throw new Error(`${name} is a folder, not a file.`);
  if (!stats.isFile()) throw new Error(`${name} is a device, a pipe or a socket, not a file.`);
  if (stats.nlink > 1n)
    throw new Error(`${name} is a hard link, so it may also be a file outside the roots.`);
}

function kindOf(stats: BigIntStats): string {
  if (stats.isDirectory()) return "folder";
  if (stats.isSymbolicLink() || stats.nlink > 1n) return "link, out of reach";
  if (!stats.isFile()) return "special file, out of reach";
  return `${stats.size} bytes, ${stats.mtime.toISOString()}`;
}

/** A page of a folder, in the order of the names. They are quoted, since one may hold a line break. */
export async function listFolder(folder: Folder, offset: number): Promise<string> {
  const names: string[] = [];
  for await (const { name } of await opendir(folder.at(), { bufferSize: 1024 })) {
    if (names.push(name) > MAX_ENTRIES)
      throw new Error(`A folder of over ${MAX_ENTRIES} entries is not listed.`);
  }
  const end = offset + PAGE;
  const lines = await Promise.all(
    names
      .sort()
      .slice(offset, end)
      .map(async (name) => {
        const stats = await statsOf(folder.at(name));
        return stats && !folder.isOwn(stats) ? [`${JSON.stringify(name)}: ${kindOf(stats)}`] : [];
      }),
  );
  await folder.verify();
  if (end < names.length) lines.push([`(Next offset: ${end} of ${names.length}.)`]);
  return lines.flat().join("\n") || "There is nothing here.";
}

export async function readWhole(folder: Folder, given: string, maxBytes: number): Promise<Uint8Array> {
  const { name, stats } = await folder.find(given);
  if (!stats) throw new Error(`There is no file ${name}.`);
  // Merely opening a device can set it off.
  requirePlain(name, stats);
  const file = await open(folder.at(name), TO_READ);
  try {
    const opened = await file.stat({ bigint: true });
    folder.admit(name, opened);
    requirePlain(name, opened);
    if (opened.size > maxBytes) throw tooLarge(name, maxBytes);
    const bytes = new Uint8Array(Number(opened.size));
    let size = 0;
    while (size < bytes.length) {
      const { bytesRead } = await file.read(bytes, size, bytes.length - size, size);
      if (bytesRead === 0) break;
      size += bytesRead;
    }
    await folder.verifyFile(name, file, opened);
    return bytes.subarray(0, size);
  } finally {
    await file.close();
  }
}

/** The bytes go to a new file, which then takes the name. So nothing is ever written through a link. */
export async function writeWhole(
  folder: Folder,
  given: string,
  bytes: Uint8Array,
  { overwrite, signal }: { overwrite: boolean; signal: AbortSignal },
): Promise<void> {
  const { name, stats } = await folder.find(given);
  const taken = (): Error =>
    new Error(`${name} exists, so nothing was written. Set overwrite to replace it.`);
  if (stats) requirePlain(name, stats);
  if (stats && !overwrite) throw taken();
  const [draft, target] = [folder.at(`.nahida-${randomUUID()}`), folder.at(name)];
  const file = await open(draft, "wx", stats ? 0o600 : 0o666);
  try {
    try {
      await folder.verify();
      await file.writeFile(bytes);
      if (stats) await file.chmod(Number(stats.mode) & 0o777);
      await file.sync();
    } finally {
      await file.close();
    }
    await folder.verify();
    signal.throwIfAborted();
    if (overwrite) return await rename(draft, target);
    // A link, unlike a rename, fails if the name has been taken meanwhile. FAT has no links.
    await link(draft, target).catch(async (error: unknown) => {
      if (codeOf(error) === "EEXIST" || (await statsOf(target))) throw taken();
      await rename(draft, target);
    });
  } finally {
    await rm(draft, { force: true });
  }
}
