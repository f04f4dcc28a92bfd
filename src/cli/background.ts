// `nahida start --detach`: the process that a person starts, and the part of the bot that it leaves running.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, ftruncateSync, openSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { NahidaError } from "../sdk/errors.ts";
import { lastAddress, makeDataFolder } from "./data-folder.ts";
import { inUse, isLocked } from "./data-lock.ts";
import { OWN_SCRIPT } from "./own-command.ts";
import { print, type TerminalOptions, withProgress } from "./terminal.ts";

const READY_FD = 3;
const MAX_LOG_BYTES = 10_000_000;
const LOG_CHECK_MS = 60_000;

export async function startInBackground(
  options: TerminalOptions & { port: number; data: string },
): Promise<void> {
  const dataDir = resolve(options.data);
  makeDataFolder(dataDir);
  if (isLocked(dataDir)) throw inUse(dataDir);
  const logFile = join(dataDir, "output.log");
  closeSync(openSync(logFile, "w", 0o600));
  const log = openSync(logFile, "a");
  const args = ["start", "--port", String(options.port), "--data", dataDir, "--as-background"];
  const child = spawn(process.execPath, [OWN_SCRIPT, ...args], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log, "pipe"],
  });
  // The bot closes this pipe when it is ready, and the system does when it has failed and let go of its address.
  const ready = child.stdio[READY_FD] ?? child;
  await withProgress(options, "Starting", () => once(ready, "close"));
  child.unref();
  const output = readFileSync(logFile, "utf8").trim();
  if (!output.includes(" is running at ")) throw new NahidaError(output || "The bot ended without a word.");
  print(options, { url: lastAddress(dataDir), pid: child.pid, logFile }, output);
}

export function reportReady(): void {
  closeSync(READY_FD);
  setInterval(() => {
    if (fstatSync(process.stdout.fd).size > MAX_LOG_BYTES) ftruncateSync(process.stdout.fd);
  }, LOG_CHECK_MS).unref();
}
