import { setTimeout as sleep } from "node:timers/promises";
import { NahidaError } from "../../sdk/errors.ts";
import { holderOf, isLocked } from "../data-lock.ts";
import { print, type TerminalOptions } from "../terminal.ts";

const STOP_SECONDS = 30;

export async function stop(options: TerminalOptions & { data: string }): Promise<void> {
  const { data } = options;
  if (!isLocked(data)) return print(options, { stopped: false }, `No bot is running on ${data}.`);
  const pid = holderOf(data);
  process.kill(pid, "SIGTERM");
  for (const deadline = Date.now() + STOP_SECONDS * 1000; isLocked(data); await sleep(20)) {
    if (Date.now() < deadline) continue;
    throw new NahidaError(`The bot has not stopped after ${STOP_SECONDS} s.`, {
      fix: `End process ${pid} by force. What it has accepted is answered after the next start.`,
    });
  }
  print(options, { stopped: true }, "Stopped.");
}
