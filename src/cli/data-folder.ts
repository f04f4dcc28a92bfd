import { randomBytes } from "node:crypto";
import { mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "../node/text-file.ts";
import { NahidaError } from "../sdk/errors.ts";
import { readVariablesFile, type Variables } from "./variables.ts";

export const SECRETS = ["NAHIDA_ADMIN_TOKEN", "NAHIDA_SECRET_KEY"];

export const secretsFile = (dataDir: string): string => join(dataDir, "secrets.env");
/** The address and the secrets of the bot that was deployed from this folder. */
export const deploymentFile = (dataDir: string): string => join(dataDir, "deployed.env");
export const addressFile = (dataDir: string): string => join(dataDir, "address");

/** Where the bot on this folder listens. It is out of date if that bot was killed. */
export function lastAddress(dataDir: string): string | undefined {
  return readTextFile(addressFile(dataDir));
}

export function makeDataFolder(dataDir: string): void {
  if (statSync(dataDir, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new NahidaError(`${dataDir} is a file.`, { fix: "Name a folder with --data." });
  }
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
}

export const newSecret = (): string => randomBytes(32).toString("hex");

/** Replaces the file in one step: a lost secret key would take the stored credentials with it. */
export function writeSecrets(path: string, lines: string[]): void {
  writeFileSync(`${path}.new`, `${lines.join("\n")}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}

/** The secrets kept in the folder. Those that are neither there nor given are generated first. */
export function keepSecrets(dataDir: string, given: object): { secrets: Variables; generated: string[] } {
  const path = secretsFile(dataDir);
  const kept = readVariablesFile(path);
  const generated = SECRETS.filter((name) => !(name in kept || name in given));
  if (generated.length > 0) {
    const lines = generated.map((name) => `${name}=${newSecret()}`);
    writeSecrets(path, [readTextFile(path)?.trimEnd() ?? "", ...lines].filter(Boolean));
  }
  return { secrets: readVariablesFile(path), generated };
}
