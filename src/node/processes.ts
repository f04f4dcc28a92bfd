import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as z from "zod";
import { HeadAndTail } from "./head-and-tail.ts";

const WINDOWS = process.platform === "win32";
const KEPT_EACH_END = 15_000;
/** Between asking a process to end and killing it. */
const GRACE_MS = 2000;
/** A daemon that a program leaves behind can keep its pipes open for ever. */
const DRAIN_MS = 500;

const HARMLESS =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TEMP|TMP|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERNAME|USERPROFILE|APPDATA|LOCALAPPDATA|PROGRAMDATA|PROGRAMFILES)$/i;

/** The system would cut an argument at a NUL and replace half a character, and so run something else. */
export const exactText = z.string().regex(/^[^\0\p{Cs}]*$/u, "It holds a NUL or half a character.");

/** What programs need to run, and the variables named. The node's others may hold keys. */
export function scrubbedEnvironment(passed: string[]): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => HARMLESS.test(name) || passed.includes(name)),
  );
}

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A bare name is never looked for in the working folder, where a file could pass for an allowed program. */
export function findProgram(name: string, cwd: string): string {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const places = basename(name) === name ? folders.map((folder) => join(folder, name)) : [resolve(cwd, name)];
  // A batch file would have its arguments read again, by cmd.exe.
  const endings = WINDOWS && !/\.(exe|com)$/i.test(name) ? [".exe", ".com"] : [""];
  const found = places.flatMap((place) => endings.map((ending) => place + ending)).find(isProgram);
  if (found) return found;
  throw new Error(`There is no program ${JSON.stringify(name)}. No shell reads argv: each item is one word.`);
}

/** Those that have left the process group too. */
async function descendants(root: number): Promise<number[]> {
  const listed = await promisify(execFile)("ps", ["-A", "-o", "pid=", "-o", "ppid="]).catch(() => undefined);
  const rows = Array.from(listed?.stdout.matchAll(/(\d+) +(\d+)/g) ?? [], (row) => row.slice(1).map(Number));
  const tree = new Set([root]);
  for (const member of tree) for (const [pid, parent] of rows) if (pid && parent === member) tree.add(pid);
  return [...tree];
}

/** The targets that were still there. */
function signalAll(targets: number[], signal: NodeJS.Signals | 0): number[] {
  return targets.filter((target) => {
    try {
      return process.kill(target, signal);
    } catch {
      return false;
    }
  });
}

/** Ends a process that leads its own group, and all that it has started. */
export async function killTree(pid: number): Promise<void> {
  if (WINDOWS) {
    const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
    await promisify(execFile)(taskkill, ["/pid", String(pid), "/t", "/f"]).catch(() => undefined);
    return;
  }
  let alive = signalAll([-pid, ...(await descendants(pid))], "SIGTERM");
  for (const until = Date.now() + GRACE_MS; alive.length > 0 && Date.now() < until; ) {
    await sleep(20);
    alive = signalAll(alive, 0);
  }
  signalAll(alive, "SIGKILL");
}

export interface Ran {
  /** Standard output and standard error as they came, without the middle of a long one. */
  output: string;
  /** How it ended, as a sentence. */
  ending: string;
  exitCode: number | null;
  signalCode: NodeJS.Signals | null;
}

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Kills what is left of its process group when it ends. */
  leavesNothing?: boolean;
}

/** Runs a program with no shell and no input. If the signal aborts, its whole tree is ended first. */
export async function runProgram(
  [name, ...args]: [string, ...string[]],
  { cwd, env, signal, leavesNothing }: RunOptions,
): Promise<Ran> {
  signal.throwIfAborted();
  const child = spawn(findProgram(name, cwd), args, {
    argv0: name,
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe"],
    detached: !WINDOWS,
    windowsHide: true,
  });
  const output = new HeadAndTail(KEPT_EACH_END);
  const pipes = [child.stdout, child.stderr];
  for (const pipe of pipes) pipe.setEncoding("utf8").on("data", (text: string) => output.add(text));

  let killed: Promise<void> | undefined;
  let draining: NodeJS.Timeout | undefined;
  const kill = (): void => {
    if (child.pid) killed = killTree(child.pid);
  };
  signal.addEventListener("abort", kill, { once: true });
  child.once("exit", () => {
    if (leavesNothing && child.pid) signalAll([-child.pid], "SIGKILL");
    draining = setTimeout(() => pipes.map((pipe) => pipe.destroy()), DRAIN_MS);
  });
  try {
    await once(child, "close");
    await killed;
  } finally {
    clearTimeout(draining);
    signal.removeEventListener("abort", kill);
  }
  const { exitCode, signalCode } = child;
  const ending = exitCode === null ? `Ended by ${signalCode}.` : `Exit code ${exitCode}.`;
  return { output: output.toString(), ending, exitCode, signalCode };
}
