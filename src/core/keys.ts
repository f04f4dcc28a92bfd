const IV_BYTES = 12;
const encoder = new TextEncoder();

/** 256 bits that only the holder of the secret key can compute, different for every purpose. */
async function derive(secretKey: string, purpose: string): Promise<ArrayBuffer> {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secretKey), hmac, false, ["sign"]);
  return crypto.subtle.sign("HMAC", key, encoder.encode(purpose));
}

/** A derived secret in the URL-safe alphabet, which is also what Telegram allows in a webhook secret. */
export async function deriveToken(secretKey: string, purpose: string): Promise<string> {
  return new Uint8Array(await derive(secretKey, `token:${purpose}`)).toBase64({
    alphabet: "base64url",
    omitPadding: true,
  });
}

async function sealingKey(secretKey: string): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", await derive(secretKey, "seal"), "AES-GCM", false, [
    "encrypt",
    "decrypt",
  ]);
}

/** Encrypts with AES-256-GCM. The result is Base64 of the nonce followed by the ciphertext. */
export async function seal(secretKey: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
  const sealed = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv },
    await sealingKey(secretKey),
    encoder.encode(text),
  );
  return (await new Blob([iv, sealed]).bytes()).toBase64();
}

/** Rejects if the key is another or the text was altered. */
export async function unseal(secretKey: string, sealed: string): Promise<string> {
  const bytes = Uint8Array.fromBase64(sealed);
  const algorithm = { name: "AES-GCM", iv: bytes.subarray(0, IV_BYTES) };
  const text = await crypto.subtle.decrypt(algorithm, await sealingKey(secretKey), bytes.subarray(IV_BYTES));
  return new TextDecoder().decode(text);
}

/** Takes the same time wherever the two differ. */
export function sameSecret(presented: string, expected: string): boolean {
  const [a, b] = [encoder.encode(presented), encoder.encode(expected)];
  return crypto.subtle.timingSafeEqual(a.length === b.length ? a : b, b) && a.length === b.length;
}
