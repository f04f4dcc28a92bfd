import { ModelError, type ModelRequest, type ModelResponse, type ProviderContext } from "nahida-sdk";
import { type Reader, readAnswer, readText } from "./body.ts";
import { Draft } from "./draft.ts";
import { excerpt, failure, httpFailure } from "./failure.ts";
import { type Lessons, learn, lessonsFor } from "./lessons.ts";

/** A shorter key is the dummy of a local server, and may be an ordinary word. */
const MIN_SECRET_CHARS = 8;

/** What differs between wire protocols. */
export interface Protocol {
  send(request: ModelRequest, context: ProviderContext, lessons: Lessons): Promise<Response>;
  reader(draft: Draft): Reader;
}

export async function rejection(response: Response, { connection }: ProviderContext): Promise<ModelError> {
  const { apiKey = "" } = connection;
  const body = await readText(response).catch(() => "");
  // Some servers quote the key that they refuse. It has to go before their words are shortened.
  return httpFailure(response, apiKey.length < MIN_SECRET_CHARS ? body : body.replaceAll(apiKey, "[secret]"));
}

/** One attempt at a call. It rejects with the signal's reason if that aborts, else with a `ModelError`. */
export async function attempt<Result>(
  { signal }: ProviderContext,
  call: () => Promise<Result>,
): Promise<Result> {
  try {
    signal.throwIfAborted();
    return await call();
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    const words = error instanceof Error ? error.message : String(error);
    throw failure("unavailable", `The connection to the provider failed: ${excerpt(words)}`, error);
  }
}

export function exchange(
  protocol: Protocol,
  asked: ModelRequest,
  context: ProviderContext,
): Promise<ModelResponse> {
  return attempt(context, async () => {
    const lessons = lessonsFor(asked, context);
    const request = lessons.has(`omit effort ${asked.reasoning}`)
      ? { ...asked, reasoning: undefined }
      : asked;
    const response = await protocol.send(request, context, lessons);
    if (!response.ok) throw learn(await rejection(response, context), lessons, request, context);

    const draft = new Draft(context.onText);
    const reader = protocol.reader(draft);
    await readAnswer(response, reader, draft);
    context.signal.throwIfAborted();
    return draft.toResponse(() => reader.native());
  });
}
