import { existsSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { readTextFile } from "../node/text-file.ts";
import { explain, NahidaError } from "../sdk/errors.ts";
import { addressFile, lastAddress, makeDataFolder } from "./data-folder.ts";

const lockFile = (dataDir: string): string => join(dataDir, "lock");
const holderFile = (dataDir: string): string => join(dataDir, "pid");

export interface DataLock {
  announce(url: string): void;
  release(): void;
}

/** SQLite is the one way in Node to a lock that the system drops however the process ends. */
function tryLock(dataDir: string, timeout: number): DatabaseSync | undefined {
  let lock: DatabaseSync | undefined;
  try {
    lock = new DatabaseSync(lockFile(dataDir), { timeout });
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (cause) {
    lock?.close();
    if (explain(cause) === "database is locked") return undefined;
    throw new NahidaError(`Could not lock ${dataDir}: ${explain(cause)}.`, {
      fix: "Check that you may write to it.",
    });
  }
}

export function isLocked(dataDir: string): boolean {
  if (!existsSync(lockFile(dataDir))) return false;
  const lock = tryLock(dataDir, 0);
  lock?.close();
  return lock === undefined;
}

/** The process that holds a locked folder. In another container, its id could be that of any process here. */
export function holderOf(dataDir: string): number {
  const [, pid, host] = /^([1-9]\d*) (.*)$/.exec(readTextFile(holderFile(dataDir)) ?? "") ?? [];
  if (host === hostname()) return Number(pid);
  throw new NahidaError(`The bot on ${dataDir} was started on ${host ?? "another machine"}.`, {
    fix: "Stop it there.",
  });
}

export function inUse(dataDir: string): NahidaError {
  const address = lastAddress(dataDir);
  return new NahidaError(`Another bot is running on ${dataDir}${address ? `, at ${address}` : ""}.`, {
    fix: "End it with `nahida stop`, or give this one its own folder with --data.",
  });
}

/** Creates the folder and keeps other bots out of it: two would each answer the same stored messages. */
export function lockDataFolder(dataDir: string): DataLock {
  makeDataFolder(dataDir);
  // The wait covers a bot that is just ending.
  const lock = tryLock(dataDir, 1000);
  if (!lock) throw inUse(dataDir);
  writeFileSync(holderFile(dataDir), `${process.pid} ${hostname()}`);
  return {
    announce: (url) => writeFileSync(addressFile(dataDir), url),
    release() {
      for (const path of [addressFile(dataDir), holderFile(dataDir)]) rmSync(path, { force: true });
      lock.close();
    },
  };
}
