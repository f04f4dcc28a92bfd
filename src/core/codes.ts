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
export function newSecretCode(): string {
  return [4, 4, 4, 4].map(randomCode).join("-");
}

export interface SecretCode {
  purpose: "claim" | "link" | "node";
  code: string;
}

/** What is stored of a code, so that reading the database does not give it away. */
export function hashOfCode(secretKey: string, { purpose, code }: SecretCode): Promise<string> {
  return deriveToken(secretKey, `${purpose}:${normalizeCode(code)}`);
}

const TYPED_CODE = /^(?:\S{0,8}(claim|start|link)\s+)?((?:[2-9A-HJ-NP-Z]{4}-){3}[2-9A-HJ-NP-Z]{4})$/i;

/**
 * A claim code counts after `claim`, after `start` or alone. A link code counts after `link` only, so that
 * nobody is linked to another person by opening an address.
 */
export function findSecretCode(text: string): SecretCode | undefined {
  const [, command, code] = TYPED_CODE.exec(text.trim()) ?? [];
  return code ? { purpose: command?.toLowerCase() === "link" ? "link" : "claim", code } : undefined;
}
