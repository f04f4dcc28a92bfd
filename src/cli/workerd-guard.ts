import { ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename } from "node:path";

function guard(workerd: ChildProcess): void {
  const shell = spawn("/bin/sh", ["-c", 'read -r _ || kill -9 "$0"', String(workerd.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Ctrl+C ends the shell along with workerd, and a system with no shell runs unguarded.
  shell.on("error", () => undefined);
  shell.stdin.on("error", () => undefined);
  workerd.once("exit", () => shell.stdin.end("\n"));
}

/**
 * Makes every workerd end with this process, even after SIGKILL. Left alone it would keep the port and go on
 * answering from the data folder. A shell waits on a pipe from us, and kills workerd if that closes first.
 */
export function guardWorkerd(): void {
  // There, Node puts its children in a job object that does the same.
  if (process.platform === "win32") return;
  // Miniflare does not expose the process, and starts another after a crash.
  subscribe("child_process", (message) => {
    const child: unknown = Object(message).process;
    if (!(child instanceof ChildProcess)) return;
    child.once("spawn", () => {
      if (basename(child.spawnfile).startsWith("workerd")) guard(child);
    });
  });
}
