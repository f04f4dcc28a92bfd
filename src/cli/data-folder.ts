import { randomBytes } from "node:crypto";
import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { readTextFile } from "../node/text-file.ts";
import { explain, NahidaError } from "../sdk/errors.ts";
import { readVariablesFile, type Variables } from "./variables.ts";

const SECRETS = ["NAHIDA_ADMIN_TOKEN", "NAHIDA_SECRET_KEY"];

export const secretsFile = (dataDir: string): string => join(dataDir, "secrets.env");
/** The address and the secrets of the bot that was deployed from this folder. */
export const deploymentFile = (dataDir: string): string => join(dataDir, "deployed.env");
const addressFile = (dataDir: string): string => join(dataDir, "address");

/** Where the bot on this folder listens. It is out of date if that bot was killed. */
export function lastAddress(dataDir: string): string | undefined {
  return readTextFile(addressFile(dataDir));
}

export interface DataLock {
  announce(url: string): void;
  release(): void;
}

/**
 * Creates the folder and keeps other bots out of it: two would each answer the same stored messages.
 * SQLite is the one way in Node to a lock that the system drops however the process ends.
 */
export function lockDataFolder(dataDir: string): DataLock {
  if (statSync(dataDir, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new NahidaError(`${dataDir} is a file.`, { fix: "Name a folder with --data." });
  }
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  let lock: DatabaseSync;
  try {
    // The wait covers a bot that is just ending.
    lock = new DatabaseSync(join(dataDir, "lock"), { timeout: 1000 });
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (cause) {
    if (explain(cause) !== "database is locked") {
      throw new NahidaError(`Could not lock ${dataDir}: ${explain(cause)}.`, {
        fix: "Check that you may write to it.",
      });
    }
    const address = lastAddress(dataDir);
    throw new NahidaError(`Another bot is running on ${dataDir}${address ? `, at ${address}` : ""}.`, {
      fix: "Stop it, or give this one its own folder with --data.",
    });
  }
  return {
    announce: (url) => writeFileSync(addressFile(dataDir), url),
    release() {
      rmSync(addressFile(dataDir), { force: true });
      lock.close();
    },
  };
}

/** The secrets kept in the folder. Those that are neither there nor given are generated first. */
export function keepSecrets(dataDir: string, given: object): { secrets: Variables; generated: string[] } {
  const path = secretsFile(dataDir);
  const kept = readVariablesFile(path);
  const generated = SECRETS.filter((name) => !(name in kept || name in given));
  if (generated.length > 0) {
    const lines = generated.map((name) => `${name}=${randomBytes(32).toString("hex")}`);
    const text = [readTextFile(path)?.trimEnd(), ...lines].filter(Boolean).join("\n");
    // Replaced in one step: a lost secret key would take the stored credentials with it.
    writeFileSync(`${path}.new`, `${text}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  }
  return { secrets: readVariablesFile(path), generated };
}
