/**
 * Reads a response's body, or stops and gives `undefined` as soon as it has more than `maxBytes`.
 *
 * @example const bytes = await readBody(await fetch(url), 5_000_000);
 */
export async function readBody(
  { body }: Pick<Response, "body">,
  maxBytes: number,
): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return new Blob(chunks).bytes();
}
