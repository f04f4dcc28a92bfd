import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXIT } from "../node/exit-codes.ts";

/** Lends a private folder, which is removed afterwards and also if the command is interrupted. */
export async function inScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "nahida-scratch-"));
  const tidy = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  // A signal's own way of ending the process runs no exit handler.
  const interrupted = (): void => process.exit(EXIT.cancelled);
  process.once("exit", tidy).once("SIGINT", interrupted).once("SIGTERM", interrupted);
  try {
    return await work(folder);
  } finally {
    process.off("exit", tidy).off("SIGINT", interrupted).off("SIGTERM", interrupted);
    tidy();
  }
}
