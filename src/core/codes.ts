import { deriveToken } from "./keys.ts";

// 32 characters, so that a random byte maps to one evenly; none that is easily misread as another.
const ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

/** Characters that a person can read out or retype. Each holds 5 random bits. */
export function randomCode(length: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => ALPHABET[byte % 32]).join("");
}

/** A code as it is stored, whatever case, quotes or separators it was typed with. */
export function normalizeCode(typed: string): string {
  return typed.toUpperCase().replace(/[^A-Z0-9]/g, "");
}

/** 80 random bits: `K7QP-2MXD-9HTW-C4NB`. */
export function newClaimCode(): string {
  return [4, 4, 4, 4].map(randomCode).join("-");
}

/** What is stored of a claim code, so that reading the database does not give it away. */
export function claimHash(secretKey: string, code: string): Promise<string> {
  return deriveToken(secretKey, `claim:${normalizeCode(code)}`);
}

/** The claim code in `/claim CODE`, in `start CODE`, or sent alone. */
export function findClaimCode(text: string): string | undefined {
  const match = /^(?:\S{0,8}(?:claim|start)\s+)?((?:[2-9A-HJ-NP-Z]{4}-){3}[2-9A-HJ-NP-Z]{4})$/i.exec(
    text.trim(),
  );
  return match?.[1];
}
