import { InputError, NahidaError, type PluginContext, readBody } from "nahida-sdk";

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

export async function bytesOf(response: Response, maxBytes: number): Promise<Uint8Array> {
  const bytes = await readBody(response, maxBytes).catch((cause: unknown) => {
    throw new NahidaError("The answer broke off before its end.", { fix: "Try once more.", cause });
  });
  if (!bytes) throw new InputError(`The answer is larger than the limit of ${maxBytes / 1e6} MB.`);
  return bytes;
}
