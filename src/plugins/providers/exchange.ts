import { ModelError, type ModelRequest, type ModelResponse, type ProviderContext } from "nahida-sdk";
import type * as z from "zod";
import { Draft } from "./draft.ts";
import { excerpt, failure, httpFailure, parseJson } from "./failure.ts";
import { learn, lessonsFor } from "./lessons.ts";

/** The most that is read of a body that is not a stream, or of one event in a stream. */
const MAX_BODY_BYTES = 4_000_000;

/** Reads one response into a draft. */
export interface Reader {
  /** Takes the data of one stream event, and says whether it was the last. */
  event(data: string): boolean;
  /** Takes the whole answer of a server that does not stream. */
  whole(body: unknown): void;
  native(): unknown;
}

/** What differs between wire protocols. */
export interface Protocol {
  send(request: ModelRequest, context: ProviderContext): Promise<Response>;
  events(response: Response): AsyncIterable<{ data: string }>;
  reader(draft: Draft): Reader;
}

/** Checks a body, or the JSON text of an event, against the protocol's form. */
export function expect<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(typeof value === "string" ? parseJson(value) : value);
  if (result.success) return result.data;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  throw failure("malformed", `The provider's answer is not in the expected form: ${excerpt(text)}`);
}

/** `path` under the base URL, which may have a query of its own. A `/v1` that both have is not doubled. */
export function endpoint(baseUrl: string, path: string): string {
  return baseUrl.replace(path.startsWith("/v1/") ? /(?:\/v1)?\/*(\?|$)/ : /\/*(\?|$)/, `${path}$1`);
}

async function readText(response: Response): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    text += decoder.decode(chunk, { stream: true });
    bytes += chunk.byteLength;
    if (bytes > MAX_BODY_BYTES) break;
  }
  return text;
}

async function readStream(protocol: Protocol, response: Response, reader: Reader, draft: Draft) {
  const source = response.body?.getReader();
  // The SDKs' decoders hold an event of any size until it ends.
  let unfinishedBytes = 0;
  const bounded = new ReadableStream(
    {
      async pull(controller) {
        if (unfinishedBytes > MAX_BODY_BYTES) {
          await source?.cancel();
          throw failure("malformed", `The provider sent an event of more than ${MAX_BODY_BYTES} bytes.`);
        }
        const chunk = (await source?.read())?.value;
        if (!chunk) return controller.close();
        unfinishedBytes += chunk.byteLength;
        controller.enqueue(chunk);
      },
      cancel: () => source?.cancel(),
    },
    { highWaterMark: 0 },
  );
  try {
    for await (const { data } of protocol.events(new Response(bounded))) {
      unfinishedBytes = 0;
      if (data && (reader.event(data) || draft.full)) return;
    }
  } catch (error) {
    // A connection lost after the finish reason costs only the usage figures.
    if (error instanceof ModelError || !draft.finish) throw error;
  }
  if (!draft.finish) throw failure("unavailable", "The provider's stream ended before the answer did.");
}

async function read(protocol: Protocol, response: Response, draft: Draft): Promise<ModelResponse> {
  const reader = protocol.reader(draft);
  if (response.headers.get("content-type")?.includes("text/event-stream")) {
    await readStream(protocol, response, reader, draft);
  } else {
    const text = await readText(response);
    const body = parseJson(text);
    if (typeof body === "object") reader.whole(body);
    else if (/^(data|event):/m.test(text)) await readStream(protocol, new Response(text), reader, draft);
    else
      throw failure("malformed", `The provider answered ${response.status} with no JSON: ${excerpt(text)}`);
  }
  return draft.toResponse(() => reader.native());
}

/** One attempt at a model call. It rejects with the signal's reason if that aborts, else with a `ModelError`. */
export async function exchange(
  protocol: Protocol,
  request: ModelRequest,
  context: ProviderContext,
): Promise<ModelResponse> {
  try {
    context.signal.throwIfAborted();
    const reasoning = lessonsFor(request, context).has(`no ${request.reasoning}`)
      ? undefined
      : request.reasoning;
    const sent = { ...request, reasoning };
    const response = await protocol.send(sent, context);
    if (!response.ok)
      throw learn(httpFailure(response, await readText(response).catch(() => "")), sent, context);
    const answer = await read(protocol, response, new Draft(context.onText));
    context.signal.throwIfAborted();
    return answer;
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    const words = error instanceof Error ? error.message : String(error);
    throw failure("unavailable", `The connection to the provider failed: ${excerpt(words)}`, error);
  }
}
