import { NahidaError, type PluginContext, readBody } from "nahida-sdk";
import * as z from "zod";

/** The most that a chat keeps of one file. */
const MAX_FILE_BYTES = 20_000_000;
const MAX_JSON_BYTES = 100_000;
const MAX_REASON = 600;
const MAX_REDIRECTS = 3;

export interface Api {
  name: string;
  baseUrl: string;
  /** With the key. They go to `baseUrl` alone, since a call follows no redirect. */
  headers: Record<string, string>;
}

/** A failure that the same request need not meet again. */
export class Hiccup extends NahidaError {}

const described = z
  .object({
    message: z.string().optional(),
    data: z.object({ prompt_suggestion: z.string() }).optional().catch(undefined),
  })
  .transform(({ message = "", data }) =>
    data ? `${message} It suggests this prompt: ${data.prompt_suggestion}`.trim() : message,
  );
const invalidFields = z
  .array(z.object({ loc: z.array(z.unknown()), msg: z.string() }))
  .transform((faults) => faults.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join("; "));
/** OpenAI and xAI put it under `error`, and ElevenLabs under `detail`. */
export const reasonSchema = z
  .union([z.string(), described, invalidFields])
  .transform((text) => text.slice(0, MAX_REASON));
const refusalSchema = z.object({ error: reasonSchema.optional(), detail: reasonSchema.optional() });

async function send(
  who: string,
  url: string | URL,
  init: RequestInit,
  context: PluginContext,
): Promise<Response> {
  const { fetch, signal } = context;
  try {
    return await fetch(url, { ...init, signal });
  } catch (cause) {
    if (cause instanceof NahidaError || signal.aborted) throw cause;
    throw new Hiccup(`${who} could not be reached.`, { fix: "Try later.", cause });
  }
}

export async function bytesOf(
  who: string,
  response: Response,
  maxBytes = MAX_FILE_BYTES,
): Promise<Uint8Array> {
  const bytes = await readBody(response, maxBytes).catch((cause: unknown) => {
    throw new Hiccup(`The answer of ${who} broke off before its end.`, { cause });
  });
  if (!bytes) throw new NahidaError(`The answer of ${who} is larger than the limit of ${maxBytes / 1e6} MB.`);
  return bytes;
}

export async function jsonOf<Body>(
  who: string,
  response: Response,
  schema: z.ZodType<Body>,
  maxBytes = MAX_JSON_BYTES,
): Promise<Body> {
  const text = new TextDecoder().decode(await bytesOf(who, response, maxBytes));
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new Hiccup(`${who} answered in a form that is not understood.`, { cause });
  }
}

async function refusal(who: string, response: Response): Promise<NahidaError> {
  const { status } = response;
  const body = await jsonOf(who, response, refusalSchema).catch(() => undefined);
  const reason = body?.error || body?.detail;
  const message = `${who} answered ${status}${reason ? `: ${JSON.stringify(reason)}` : ""}.`;
  if (status === 429)
    return new Hiccup(message, { fix: "Try later. If it is out of credit, tell the bot's owner." });
  if (status === 408 || status >= 500) return new Hiccup(message, { fix: "It is failing. Try later." });
  return new NahidaError(message, {
    fix: [400, 422].includes(status)
      ? "Change the request if that is the cause, or else tell the bot's owner."
      : "Do not try again: the bot's owner has to check its key, credit and settings.",
  });
}

/** A POST of `body`, or else a GET. It is never repeated, since it may have been paid for. */
export async function callApi(
  api: Api,
  path: string,
  context: PluginContext,
  body?: object,
): Promise<Response> {
  const { name, baseUrl, headers } = api;
  const init = body
    ? {
        method: "POST",
        headers: { ...headers, "content-type": "application/json" },
        body: JSON.stringify(body),
      }
    : { headers };
  const response = await send(name, baseUrl.replace(/\/*$/, path), init, context);
  if (!response.ok) throw await refusal(name, response);
  return response;
}

/** Fetches a result from the address that an API gave. No key goes with it, and the host checks each hop. */
export async function download(address: string, context: PluginContext): Promise<Uint8Array> {
  let url = new URL(address);
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await send(url.host, url, {}, context);
    if (response.ok) return bytesOf(url.host, response);
    const location = response.status < 400 && response.headers.get("location");
    if (!location) throw await refusal(url.host, response);
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new NahidaError(`The download redirects more than ${MAX_REDIRECTS} times.`);
}
