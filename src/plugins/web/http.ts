import { InputError, NahidaError, type PluginContext } from "nahida-sdk";

const USER_AGENT = "Mozilla/5.0 (compatible; NahidaBot)";

/** One request. A failed connection is put in words, since the runtime's own are often "internal error". */
export async function request(
  url: URL,
  { fetch, signal }: PluginContext,
  init: { method?: string; headers: Record<string, string>; body?: string | URLSearchParams },
): Promise<Response> {
  try {
    return await fetch(url, { ...init, headers: { "user-agent": USER_AGENT, ...init.headers }, signal });
  } catch (cause) {
    if (cause instanceof NahidaError || signal.aborted) throw cause;
    throw new NahidaError(`${url.host} could not be reached.`, {
      fix: "It may be misspelt, down or on a private network, or its certificate may be bad.",
      cause,
    });
  }
}

/** The limit is on the unpacked bytes, which no header tells. */
export async function readBody(response: Response, maxBytes: number): Promise<Uint8Array> {
  const tooLarge = new InputError(`The answer is larger than the limit of ${maxBytes / 1e6} MB.`);
  if (Number(response.headers.get("content-length")) > maxBytes) {
    await response.body?.cancel();
    throw tooLarge;
  }
  const chunks: Uint8Array[] = [];
  let length = 0;
  try {
    for await (const chunk of response.body ?? []) {
      length += chunk.length;
      if (length > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new NahidaError("The answer broke off before its end.", { fix: "Try once more.", cause });
  }
  if (length > maxBytes) throw tooLarge;
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
