import { ModelError, type ModelErrorKind, type ModelRequest, type ProviderContext } from "nahida-sdk";

/**
 * What a server shows, by refusing a request, that no preset could know: any model may stand behind a
 * compatible base URL. With no `kind`, the words alone count, since relays change the status.
 */
const SIGNS = [
  { lesson: "send reasoning_content", kind: "signature", words: /reasoning_content/ },
  { lesson: "send thought_signature", kind: "signature", words: /thought_signature/ },
  { lesson: "send max_completion_tokens", kind: "request", words: /use .?max_completion_tokens/i },
  { lesson: "send plain schemas", kind: undefined, words: /Unknown name .{1,80}function_declarations/ },
  { lesson: "omit reasoning_content", kind: "request", words: /reasoning_content/ },
  { lesson: "omit stream_options", kind: "request", words: /stream_options/ },
] as const satisfies { lesson: string; kind?: ModelErrorKind; words: RegExp }[];

type Lesson = (typeof SIGNS)[number]["lesson"] | `omit effort ${ModelRequest["reasoning"]}`;
export type Lessons = ReadonlySet<Lesson>;

const MAX_MODELS = 200;
const NONE: Lessons = new Set();

/** A cache that lasts as long as the isolate. Losing it costs one refused request. */
const learned = new Map<string, Lessons>();

const keyOf = (request: ModelRequest, context: ProviderContext) =>
  `${context.connection.baseUrl} ${request.model}`;

export function lessonsFor(request: ModelRequest, context: ProviderContext): Lessons {
  return learned.get(keyOf(request, context)) ?? NONE;
}

function lessonIn({ kind, message }: ModelError, request: ModelRequest): Lesson | undefined {
  // A model's own name may have these words in it.
  const words = message.replaceAll(request.model, "");
  const sign = SIGNS.find((sign) => (sign.kind ?? kind) === kind && sign.words.test(words));
  if (sign) return sign.lesson;
  const aboutEffort = kind === "request" && /reasoning|thinking|effort|output_config/i.test(words);
  return aboutEffort && request.reasoning ? `omit effort ${request.reasoning}` : undefined;
}

/**
 * Returns the error to throw for a request that was made with the lessons `applied`. If it taught another,
 * the next attempt will differ, so the error is one that the host retries, at once.
 */
export function learn(
  error: ModelError,
  applied: Lessons,
  request: ModelRequest,
  context: ProviderContext,
): ModelError {
  const lesson = lessonIn(error, request);
  if (!lesson || applied.has(lesson)) return error;
  if (learned.size >= MAX_MODELS) learned.clear();
  learned.set(keyOf(request, context), new Set([...lessonsFor(request, context), lesson]));
  return new ModelError("unavailable", error.message, {
    fix: "Try again: the next request allows for this.",
    retryAfterMs: 0,
  });
}
