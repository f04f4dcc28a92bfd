import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ModelError } from "nahida-sdk";
import type { Draft } from "./draft.ts";
import { excerpt, failure, lateFailure, parseJson } from "./failure.ts";

/** The most that is read of a body that is not a stream, or of one event in a stream. */
const MAX_PIECE_CHARS = 4_000_000;
/** The longest answer, at an event of 300 characters for each token, stays well under this. */
const MAX_STREAM_CHARS = 64_000_000;

/** Reads one protocol's response into a draft. */
export interface Reader {
  /** Takes the data of one stream event, and says whether it was the last. */
  event(data: string): boolean;
  /** Takes the whole answer of a server that does not stream. */
  whole(body: unknown): void;
  native(): unknown;
}

/** Hands over the body's text as it arrives, until it ends or `take` says that it has enough. */
async function pump(response: Response, take: (text: string) => boolean): Promise<void> {
  const source = response.body?.getReader();
  if (!source) return;
  const decoder = new TextDecoder();
  try {
    for (;;) {
      const { done, value } = await source.read();
      if (done || take(decoder.decode(value, { stream: true }))) return;
    }
  } finally {
    source.cancel().catch(() => {});
  }
}

export async function readText(response: Response): Promise<string> {
  let text = "";
  await pump(response, (piece) => {
    text += piece;
    return text.length > MAX_PIECE_CHARS;
  });
  return text;
}

/** The SDKs' own decoders are not used: they hold an event of any size, and hide whether `[DONE]` came. */
async function readStream(response: Response, reader: Reader, draft: Draft): Promise<void> {
  let ended = false;
  let closed = false;
  let chars = 0;
  const onEvent = ({ event = "message", data }: EventSourceMessage) => {
    if (ended || !data) return;
    if (event === "error") throw lateFailure(data);
    // Only JSON counts in an event that may be a server's own keep-alive, or that the connection cut short.
    const doubtful = closed || (event !== "message" && !data.startsWith("{"));
    if (doubtful && data !== "[DONE]" && parseJson(data) === undefined) return;
    ended = reader.event(data) || draft.full;
  };
  const tooLarge = () => failure("malformed", "The provider's stream is larger than any answer could be.");
  const parser = createParser({
    onEvent,
    maxBufferSize: MAX_PIECE_CHARS,
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throw tooLarge();
    },
  });

  try {
    await pump(response, (text) => {
      chars += text.length;
      if (chars > MAX_STREAM_CHARS) throw tooLarge();
      parser.feed(text);
      return ended;
    });
  } catch (error) {
    // A connection lost after the finish reason costs only the usage figures.
    if (error instanceof ModelError || !draft.finish) throw error;
  }
  // Some servers leave out the blank line after the last event.
  closed = true;
  parser.feed("\n\n");
  if (ended || draft.finish) return;
  throw failure("unavailable", "The provider's stream ended before the answer did.");
}

/** Reads a successful response, which a server may send whole even when asked for a stream. */
export async function readAnswer(response: Response, reader: Reader, draft: Draft): Promise<void> {
  if (response.headers.get("content-type")?.includes("text/event-stream")) {
    return readStream(response, reader, draft);
  }
  const text = await readText(response);
  const body = parseJson(text);
  if (typeof body === "object") return reader.whole(body);
  if (/^(data|event):/m.test(text)) return readStream(new Response(text), reader, draft);
  throw failure("malformed", `The provider answered ${response.status} with no JSON: ${excerpt(text)}`);
}
