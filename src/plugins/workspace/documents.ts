import { type CallContext, InputError } from "nahida-sdk";

/** The text of a large or binary file, or else what the file is. */
export async function readDocument(
  path: string,
  { workspace, archive }: CallContext,
): Promise<string | undefined> {
  const bytes = await workspace.readBytes(path);
  if (!bytes) return undefined;
  // The PDF reader empties the array that it is given.
  const { length } = bytes;
  try {
    return await archive.documentText(bytes);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `${path} is a binary file of ${length} bytes, which send_file can send. ${error.message}`;
  }
}
