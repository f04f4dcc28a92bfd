import { ModelError, type ModelRequest, type ProviderContext } from "nahida-sdk";

/**
 * What a server has shown, by refusing a request, that no preset could know: that it demands a field back,
 * or takes no such reasoning level. Lessons last as long as the isolate.
 */
export type Lessons = ReadonlySet<Lesson>;
type Lesson = (typeof DEMANDED_FIELDS)[number] | `no ${ModelRequest["reasoning"]}`;

const DEMANDED_FIELDS = ["reasoning_content", "thought_signature"] as const;
const MAX_MODELS = 200;
const NONE: Lessons = new Set();
const learned = new Map<string, Lessons>();

const keyOf = (request: ModelRequest, context: ProviderContext) =>
  `${context.connection.baseUrl} ${request.model}`;

export function lessonsFor(request: ModelRequest, context: ProviderContext): Lessons {
  return learned.get(keyOf(request, context)) ?? NONE;
}

function lessonIn({ kind, message }: ModelError, request: ModelRequest): Lesson | undefined {
  if (kind === "signature") return DEMANDED_FIELDS.find((field) => message.includes(field));
  // A model's own name may have these words in it.
  const aboutReasoning = /reasoning|thinking|effort|output_config/i.test(
    message.replaceAll(request.model, ""),
  );
  return kind === "request" && request.reasoning && aboutReasoning ? `no ${request.reasoning}` : undefined;
}

/** Returns the error to throw. If it taught something new, the next attempt differs, and is asked for at once. */
export function learn(error: ModelError, request: ModelRequest, context: ProviderContext): ModelError {
  const known = lessonsFor(request, context);
  const lesson = lessonIn(error, request);
  if (!lesson || known.has(lesson)) return error;
  if (learned.size >= MAX_MODELS) learned.clear();
  learned.set(keyOf(request, context), new Set([...known, lesson]));
  return new ModelError(error.kind === "signature" ? "signature" : "unavailable", error.message, {
    fix: "Try again: the next request allows for this.",
    retryAfterMs: 0,
  });
}
