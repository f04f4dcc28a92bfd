import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { SettingsError } from "../sdk/errors.ts";

const MAX_BYTES = 1024 * 1024;

/** Reads a file that a person edits: UTF-8, with any BOM and line ends. `undefined` if there is none. */
export function readTextFile(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new SettingsError(`${path} is a folder, not a file.`);
  if (stats.size > MAX_BYTES) throw new SettingsError(`${path} is larger than the limit of 1 MiB.`);
  const bytes = readFileSync(path);
  // UTF-16 without a BOM passes for UTF-8 with a NUL after every letter.
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new SettingsError(`${path} is not UTF-8 text.`, { fix: "Save it with the encoding UTF-8." });
  }
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}
