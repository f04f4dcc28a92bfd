// Runs the wrangler that this package depends on.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { readTextFile } from "../../node/text-file.ts";
import { inScratchFolder } from "../scratch.ts";
import type { Variables } from "../variables.ts";
import { WranglerFailure } from "./failures.ts";

const SCRIPT = join(
  dirname(createRequire(import.meta.url).resolve("wrangler/package.json")),
  "bin/wrangler.js",
);

/** A line of the file that wrangler writes for programs. */
const entry = z.object({
  type: z.string(),
  targets: z.array(z.string()).optional(),
  code: z.unknown().optional(),
  message: z.string().optional(),
});

export interface WranglerOptions {
  /** Lets wrangler show its work and ask its own questions. It asks none unless it has the terminal. */
  terminal?: boolean;
  /** Without it, wrangler picks or asks. */
  account?: string;
  secrets?: Variables;
}

export interface WranglerResult {
  stdout: string;
  /** After a deploy that went through: its addresses and triggers, in wrangler's words. */
  targets?: string[];
}

/** Hands the terminal to wrangler, and resolves with its exit code. */
export async function passToWrangler(args: string[]): Promise<number> {
  const [code] = await once(spawn(process.execPath, [SCRIPT, ...args], { stdio: "inherit" }), "close");
  return code ?? 1;
}

/** Rejects with a `WranglerFailure`. */
export function runWrangler(
  args: string[],
  { terminal, account, secrets }: WranglerOptions = {},
): Promise<WranglerResult> {
  return inScratchFolder(async (folder) => {
    const [entriesFile, secretsFile] = [join(folder, "output.jsonl"), join(folder, "secrets.json")];
    // As JSON, since wrangler expands a `$` in any other file.
    if (secrets) writeFileSync(secretsFile, JSON.stringify(secrets), { mode: 0o600 });
    const child = spawn(
      process.execPath,
      [SCRIPT, ...args, ...(secrets ? ["--secrets-file", secretsFile] : [])],
      {
        stdio: terminal ? ["inherit", process.stderr, "inherit"] : ["ignore", "pipe", "pipe"],
        env: {
          WRANGLER_HIDE_BANNER: "true",
          WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
          ...(account && { CLOUDFLARE_ACCOUNT_ID: account }),
          ...process.env,
          // Below this level it would not print the list of secrets.
          WRANGLER_LOG: "log",
          WRANGLER_OUTPUT_FILE_PATH: entriesFile,
        },
      },
    );
    const [stdout, stderr, [code]] = await Promise.all([
      child.stdout?.setEncoding("utf8").toArray(),
      child.stderr?.setEncoding("utf8").toArray(),
      once(child, "close"),
    ]);
    const lines = readTextFile(entriesFile)?.split("\n").filter(Boolean) ?? [];
    const entries = new Map(lines.map((line) => entry.parse(JSON.parse(line))).map((one) => [one.type, one]));
    if (code === 0) return { stdout: stdout?.join("") ?? "", targets: entries.get("deploy")?.targets };
    const failed = entries.get("command-failed");
    const printed = stripVTControlCharacters(stderr?.join("") ?? "");
    throw new WranglerFailure({ code: failed?.code, message: failed?.message, printed });
  });
}
