import type { Provider, ProviderContext } from "nahida-sdk";
import * as z from "zod";
import { runOnBinding } from "./binding.ts";
import { readText } from "./body.ts";
import { attempt, rejection } from "./exchange.ts";
import { excerpt, failure, lateFailure, parseJson } from "./failure.ts";
import { count } from "./fields.ts";
import { post } from "./post.ts";
import type { Preset } from "./preset.ts";

type Embed = NonNullable<Provider["embed"]>;
type Batch = Parameters<Embed>[0];

const vector = z.array(z.number()).min(1);

const answer = z.object({
  data: z.array(
    z.union([
      // Gemini leaves out an index of 0, and some servers all of them.
      z.object({ embedding: vector, index: z.int().nullish() }),
      // Workers AI gives the bare vectors.
      vector.transform((embedding) => ({ embedding, index: undefined })),
    ]),
  ),
  usage: z.object({ prompt_tokens: count }).nullish().catch(undefined),
});

async function send(preset: Preset, { model, texts }: Batch, context: ProviderContext): Promise<Response> {
  if (preset.auth === "ai-binding") return runOnBinding({ model, inputs: { text: texts } }, context);
  const path = preset.protocol === "chat" && preset.addsVersion ? "/v1/embeddings" : "/embeddings";
  const { openai } = await import("./openai-sdk.ts");
  // Floats are the default everywhere, and GLM has no `encoding_format`.
  return post(openai, { path, body: { model, input: texts } }, context);
}

export function embed(preset: Preset, batch: Batch, context: ProviderContext): ReturnType<Embed> {
  return attempt(context, async () => {
    const response = await send(preset, batch, context);
    if (!response.ok) throw await rejection(response, context);
    const body = await readText(response);
    const json = parseJson(body);
    if (Object(json).error) throw lateFailure(body);
    const { data: parsed } = answer.safeParse(json);
    if (!parsed) throw failure("malformed", `The provider answered with no vectors: ${excerpt(body)}`);

    const byIndex = new Map(parsed.data.map(({ index, embedding }, place) => [index ?? place, embedding]));
    const vectors = batch.texts.map((_, index) => byIndex.get(index) ?? []);
    const isWhole = vectors.every(({ length }) => length === parsed.data[0]?.embedding.length);
    if (!isWhole || parsed.data.length !== vectors.length)
      throw failure("malformed", "The provider did not answer each text with one vector of the same length.");
    const input = parsed.usage?.prompt_tokens;
    return {
      vectors,
      usage: input ? { input, output: 0, cached: 0, cacheWrite: 0, reasoning: 0 } : undefined,
    };
  });
}
