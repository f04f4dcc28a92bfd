// What a command prints. The answer goes to standard output, and all else to standard error.
import { EXIT } from "../node/exit-codes.ts";

export interface TerminalOptions {
  json?: boolean;
  yes?: boolean;
}

/** Text from a bot, a chat or a model may hold escape sequences, which a terminal would obey. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

/** Prints a command's answer: one line of JSON for `--json`, and otherwise the text or its lines. */
export function print({ json }: TerminalOptions, answer: unknown, text: string | string[]): void {
  console.log(json ? JSON.stringify(answer) : printable([text].flat().join("\n")));
}

/** A remark that is no part of the answer. */
export function note(text: string): void {
  console.error(printable(text));
}

/** Lines up the cells of each column. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** A time on this machine's clock, as `2030-03-01 09:00:00`. `toLocaleString` would take 30 ms to load its data. */
export function moment(ms: number): string {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/** The command did its work, and found something wrong with the bot. */
export function endWithProblems(): void {
  process.exitCode = EXIT.problems;
}

/** Whether a person is there to watch and to answer. */
export function isInteractive({ json }: TerminalOptions): boolean {
  return !json && process.stdin.isTTY === true && process.stderr.isTTY === true;
}

const LOGGED_UPDATE_MS = 5000;

/**
 * Shows long work: as a spinner to a person, as a line now and then in a log, and not at all for `--json`.
 *
 * @example
 * await withProgress(options, "Copying", (update) => copy((count) => update(`${count} sessions`)));
 */
export async function withProgress<Result>(
  options: TerminalOptions,
  title: string,
  work: (update: (detail: string) => void) => Promise<Result>,
): Promise<Result> {
  if (options.json) return work(() => undefined);
  if (!isInteractive(options)) {
    let loggedAt = performance.now();
    note(`${title}...`);
    return work((detail) => {
      if (performance.now() - loggedAt < LOGGED_UPDATE_MS) return;
      loggedAt = performance.now();
      note(`${title}: ${detail}`);
    });
  }
  const { spinner } = await import("@clack/prompts");
  const shown = spinner({ output: process.stderr, onCancel: () => process.exit() });
  // The spinner takes Ctrl+C for itself, and would end the process with code 0.
  const cutShort = (): void => {
    process.exitCode = EXIT.cancelled;
  };
  process.once("exit", cutShort);
  shown.start(title);
  try {
    const result = await work((detail) => shown.message(`${title}: ${printable(detail)}`));
    shown.stop(title);
    return result;
  } catch (error) {
    shown.error(title);
    throw error;
  } finally {
    process.off("exit", cutShort);
  }
}
