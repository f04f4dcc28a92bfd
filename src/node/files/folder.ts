import { randomUUID } from "node:crypto";
import { type BigIntStats, constants } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readlink, stat } from "node:fs/promises";
import { join, parse, sep } from "node:path";

/** Node has no `openat`. On Linux, a path through /proc/self/fd does the same. */
const CAN_PIN = process.platform === "linux";
/** Linux's flag for a handle that names a folder and needs no right to read it. */
const O_PATH = 0o10000000;

export function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

export async function statsOf(path: string): Promise<BigIntStats | undefined> {
  return lstat(path, { bigint: true }).catch((error: unknown) =>
    codeOf(error) === "ENOENT" ? undefined : Promise.reject(error),
  );
}

function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** The node's folder, and what of its own may lie outside. By identity, since a file has many spellings. */
async function ownFiles(home: string): Promise<Set<string>> {
  const paths = [home, join(home, "node.yaml"), join(home, "credentials.json"), process.argv[1] ?? home];
  const found = await Promise.all(paths.map((path) => stat(path, { bigint: true }).catch(() => undefined)));
  return new Set(found.flatMap((stats) => (stats ? identityOf(stats) : [])));
}

function changed(name: string): Error {
  return new Error(`${name} changed while it was being used. Try again.`);
}

/** A folder that was reached through no link. On Linux it stays that folder, whatever is renamed meanwhile. */
export class Folder {
  readonly #own: Set<string>;
  readonly #steps: { path: string; identity: string; changedAt?: bigint }[] = [];
  #path: string;
  #handle: FileHandle | undefined;

  private constructor(top: string, own: Set<string>) {
    this.#path = top;
    this.#own = own;
  }

  /** Walks from the top of the file system, so that a root is checked like all that is under it. */
  static async within<Result>(
    { root, names, home, create }: { root: string; names: string[]; home: string; create?: boolean },
    work: (folder: Folder) => Promise<Result>,
  ): Promise<Result> {
    const top = parse(root).root;
    const folder = new Folder(top, await ownFiles(home));
    try {
      for (const name of root.slice(top.length).split(sep).filter(Boolean)) await folder.#enter(name, "root");
      for (const name of names) await folder.#enter(name, create ? "write" : "read");
      return await work(folder);
    } finally {
      await folder.#handle?.close();
    }
  }

  /** What to give the system for a name in this folder. */
  at(name = "."): string {
    return this.#handle ? `/proc/self/fd/${this.#handle.fd}/${name}` : join(this.#path, name);
  }

  isOwn(stats: BigIntStats): boolean {
    return this.#own.has(identityOf(stats));
  }

  /** Throws for what no call may touch. */
  admit(name: string, stats: BigIntStats): void {
    if (stats.isSymbolicLink()) throw new Error(`${name} is a symbolic link, and links are not followed.`);
    if (this.isOwn(stats)) throw new Error(`${name} belongs to the node itself, and is out of reach.`);
  }

  /** A name with accents is found whether it is stored composed or, as macOS writes it, decomposed. */
  async find(given: string): Promise<{ name: string; stats?: BigIntStats }> {
    for (const name of new Set([given, given.normalize("NFC"), given.normalize("NFD")])) {
      if (name !== given && Buffer.byteLength(name) > 255) continue;
      const stats = await statsOf(this.at(name));
      if (!stats) continue;
      this.admit(name, stats);
      return { name, stats };
    }
    return { name: given };
  }

  /** Where a folder cannot be pinned, throws if its path no longer leads the same way. */
  async verify(): Promise<void> {
    for (const { path, identity, changedAt } of CAN_PIN ? [] : this.#steps) {
      const stats = await statsOf(path);
      const isSame = stats?.isDirectory() && identityOf(stats) === identity;
      if (!isSame || (changedAt !== undefined && changedAt !== stats?.ctimeNs))
        throw changed("A folder on the way");
    }
  }

  /** Throws unless an open file still has this name. A hard link that was removed leaves a count of one. */
  async verifyFile(name: string, file: FileHandle, opened: BigIntStats): Promise<void> {
    if (CAN_PIN) {
      // Looking for a new name takes the folder's lock, and so waits for a removal that is half done.
      await statsOf(this.at(randomUUID()));
      if ((await readlink(`/proc/self/fd/${file.fd}`)).endsWith(" (deleted)")) throw changed(name);
    }
    const now = await statsOf(this.at(name));
    const isSame = now && identityOf(now) === identityOf(opened) && now.ctimeNs === opened.ctimeNs;
    if (!isSame || now.nlink !== 1n) throw changed(name);
    await this.verify();
  }

  async #enter(given: string, purpose: "root" | "read" | "write"): Promise<void> {
    let found = await this.find(given);
    if (!found.stats && purpose === "write") {
      await this.verify();
      await mkdir(this.at(given)).catch(
        (error: unknown) => codeOf(error) === "EEXIST" || Promise.reject(error),
      );
      found = await this.find(given);
    }
    const { name, stats } = found;
    if (!stats) throw new Error(`There is no folder ${name}.`);
    if (!stats.isDirectory()) throw new Error(`${name} is not a folder.`);
    if (CAN_PIN) {
      const outer = this.#handle;
      this.#handle = await open(this.at(name), O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      await outer?.close();
      this.admit(name, await this.#handle.stat({ bigint: true }));
    }
    this.#path = join(this.#path, name);
    // Its time of change shows a folder that was moved away and back. A write changes that time itself.
    const changedAt = purpose === "read" ? stats.ctimeNs : undefined;
    this.#steps.push({ path: this.#path, identity: identityOf(stats), changedAt });
  }
}
