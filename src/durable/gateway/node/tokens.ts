import { deriveToken, sameSecret } from "../../../core/keys.ts";
import { variablesOf } from "../../../core/settings/layers.ts";
import { DAY } from "../../../core/time.ts";
import { SECRET_KEY } from "../../../host/bot.ts";
import type { Env } from "../../env.ts";

const VALID_FOR = 90 * DAY;

/** `pairing` is new each time that a name is paired, so a revoked token stays void. */
export interface Claims {
  name: string;
  pairing: string;
}

function signatureOf(env: Env, signed: string): Promise<string> {
  return deriveToken(variablesOf(env)(SECRET_KEY) ?? crypto.randomUUID(), `node-token:${signed}`);
}

export async function signToken(env: Env, { name, pairing }: Claims): Promise<string> {
  const signed = `${name}.${pairing}.${Date.now() + VALID_FOR}`;
  return `${signed}.${await signatureOf(env, signed)}`;
}

/** It reads no storage. `undefined` if the token is missing, forged or out of date. */
export async function verifiedClaims(env: Env, { headers }: Request): Promise<Claims | undefined> {
  const token = /^Bearer +(([\w-]+)\.([\w-]+)\.(\d+))\.([\w-]+)$/i.exec(headers.get("authorization") ?? "");
  const [, signed, name, pairing, expiresAt, signature] = token ?? [];
  if (!signed || !name || !pairing || !signature || Number(expiresAt) < Date.now()) return undefined;
  return sameSecret(signature, await signatureOf(env, signed)) ? { name, pairing } : undefined;
}
