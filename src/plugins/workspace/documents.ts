import { type CallContext, InputError } from "nahida-sdk";

/** The history keeps no more of a result, and each pass over a text copies it. */
const MAX_TEXT_BYTES = 3_000_000;

/** A PDF whole, and of anything else the start, up to where a character of UTF-8 begins. */
function readablePart(bytes: Uint8Array): Uint8Array {
  if (bytes.length <= MAX_TEXT_BYTES || String.fromCharCode(...bytes.subarray(0, 5)) === "%PDF-")
    return bytes;
  const last = bytes.subarray(MAX_TEXT_BYTES - 3, MAX_TEXT_BYTES + 1);
  return bytes.subarray(0, MAX_TEXT_BYTES - 3 + last.findLastIndex((byte) => byte >> 6 !== 0b10));
}

/** The text of a large or binary file, or else what the file is. */
export async function readDocument(
  path: string,
  { workspace, archive }: CallContext,
): Promise<string | undefined> {
  const bytes = await workspace.readBytes(path);
  if (!bytes) return undefined;
  // The PDF reader empties the array that it is given.
  const { length } = bytes;
  const part = readablePart(bytes);
  const rest = part.length < length ? `\n[Only ${part.length} of its ${length} bytes were read.]` : "";
  try {
    return (await archive.documentText(part)) + rest;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `${path} is a binary file of ${length} bytes, which send_file can send. ${error.message}`;
  }
}
