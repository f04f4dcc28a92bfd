import { ModelError, type Provider, type ProviderContext } from "nahida-sdk";
import * as z from "zod";
import { runOnBinding } from "./binding.ts";
import { readText } from "./body.ts";
import { attempt, rejection } from "./exchange.ts";
import { excerpt, failure, parseJson } from "./failure.ts";
import { post } from "./post.ts";
import type { Preset } from "./preset.ts";

type Transcribe = NonNullable<Provider["transcribe"]>;
type Speech = Parameters<Transcribe>[0];

const MAX_BYTES = 25 * 1024 * 1024;

const transcript = z.object({
  text: z.string(),
  // Some models report seconds instead, or nothing.
  usage: z
    .object({ input_tokens: z.int().min(0), output_tokens: z.int().min(0) })
    .optional()
    .catch(undefined),
});

function tooLarge(message: string): ModelError {
  return new ModelError("request", message, { fix: "Send a shorter recording." });
}

async function send(
  preset: Preset,
  { model, name, bytes }: Speech,
  context: ProviderContext,
): Promise<Response> {
  if (preset.auth === "ai-binding")
    return runOnBinding({ model, inputs: { audio: bytes.toBase64() } }, context);
  const body = new FormData();
  body.set("model", model);
  body.set("response_format", "json");
  // Only the extension matters, and someone else may have chosen the rest.
  body.set("file", new File([bytes], `speech${/\.\w+$/.exec(name.toLowerCase())?.[0] ?? ""}`));
  const { openai } = await import("./openai-sdk.ts");
  return post(openai, { path: "/audio/transcriptions", body }, context);
}

export function transcribe(preset: Preset, speech: Speech, context: ProviderContext): ReturnType<Transcribe> {
  return attempt(context, async () => {
    if (speech.bytes.length > MAX_BYTES) throw tooLarge("A recording may have 25 MB at most.");
    const response = await send(preset, speech, context);
    if (!response.ok) {
      const error = await rejection(response, context);
      throw error.kind === "overflow" ? tooLarge(error.message) : error;
    }
    const body = await readText(response);
    const { data } = transcript.safeParse(parseJson(body));
    if (!data) throw failure("malformed", `The provider answered with no transcript: ${excerpt(body)}`);
    const { text, usage } = data;
    return {
      text: text.trim(),
      usage: usage && {
        input: usage.input_tokens,
        output: usage.output_tokens,
        cached: 0,
        cacheWrite: 0,
        reasoning: 0,
      },
    };
  });
}
