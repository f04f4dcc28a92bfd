import { NahidaError, type NodeResult, readBody } from "nahida-sdk";

const MAX_BYTES = 10_000_000;

export async function pictureOf({ body }: NodeResult): Promise<Uint8Array> {
  const bytes = await readBody({ body: body ?? null }, MAX_BYTES);
  if (!bytes) throw new NahidaError(`The picture has more than ${MAX_BYTES} bytes.`);
  return bytes;
}
