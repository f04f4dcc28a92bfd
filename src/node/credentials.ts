import { createHash } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { PAIR_PATH, pairResponse } from "../protocol/frames.ts";
import { explain, SettingsError } from "../sdk/errors.ts";
import { ApiError, refusalIn } from "./exit-codes.ts";
import { readTextFile } from "./text-file.ts";

const PAIR_TIMEOUT_MS = 30_000;

/** `pairedWith` is a digest of the code, so that the command which paired the node can be run again. */
const schema = z.object({ url: z.string(), pairedWith: z.string(), ...pairResponse.shape });
export type Credentials = z.infer<typeof schema>;

const fileIn = (home: string): string => join(home, "credentials.json");

function read(home: string): Credentials | undefined {
  const text = readTextFile(fileIn(home));
  try {
    return text === undefined ? undefined : schema.parse(JSON.parse(text));
  } catch {
    throw new SettingsError(`${fileIn(home)} is damaged.`, { fix: "Delete it, and pair the node again." });
  }
}

export function saveCredentials(home: string, credentials: Credentials): void {
  const draft = `${fileIn(home)}.new`;
  rmSync(draft, { force: true });
  writeFileSync(draft, JSON.stringify(credentials), { mode: 0o600, flush: true });
  renameSync(draft, fileIn(home));
}

async function redeem(url: string, code: string): Promise<z.infer<typeof pairResponse>> {
  const response = await fetch(url + PAIR_PATH, {
    method: "POST",
    body: JSON.stringify({ code }),
    redirect: "manual",
    signal: AbortSignal.timeout(PAIR_TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new ApiError("unreachable", `No answer from ${url} (${explain(error.cause ?? error)}).`);
  });
  const json: unknown = await response.json().catch(() => undefined);
  const paired = pairResponse.safeParse(json);
  if (paired.success) return paired.data;
  throw refusalIn(json, url, response.status);
}

/** The stored credentials or, given a new code, those that it is exchanged for. */
export async function credentialsFor(home: string, url?: string, code?: string): Promise<Credentials> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const stored = read(home);
  const pairedWith = code && createHash("sha256").update(code).digest("hex");
  if (!code || !pairedWith || pairedWith === stored?.pairedWith) {
    if (stored) return { ...stored, url: url ?? stored.url };
    throw new SettingsError(`No node is paired in ${home}.`, { fix: "Send /nodes pair to the bot." });
  }
  const address = url ?? stored?.url;
  if (!address) throw new SettingsError("Pairing needs the bot's address.", { fix: "Give it with --url." });
  if (stored && stored.url !== address) {
    throw new SettingsError(`${home} holds a node of ${stored.url}.`, {
      fix: `Give this one another --home, or delete ${fileIn(home)}.`,
    });
  }
  const credentials = { url: address, pairedWith, ...(await redeem(address, code)) };
  saveCredentials(home, credentials);
  return credentials;
}
