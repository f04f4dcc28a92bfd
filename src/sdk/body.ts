/**
 * Reads a response's body, or stops and gives `undefined` as soon as it has more than `maxBytes`.
 * The limit is on the unpacked bytes.
 *
 * @example const bytes = await readBody(await fetch(url), 5_000_000);
 */
export async function readBody(
  { body, headers }: Pick<Response, "body"> & { headers?: Headers },
  maxBytes: number,
): Promise<Uint8Array | undefined> {
  if (Number(headers?.get("content-length")) > maxBytes) {
    await body?.cancel();
    return undefined;
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  // Joining them in a Blob would take a third copy.
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
