import * as z from "zod";
import type { Dialect } from "./dialects.ts";
import { countTokens, demand, parse } from "./rules.ts";
import type { Failure } from "./types.ts";

export interface SeenBatch {
  model: string;
  texts: string[];
}

export type Vectors = number[][] | { error: Failure };
export type Embedder = (batch: SeenBatch) => Vectors | Promise<Vectors>;

export const EMBEDDINGS_PATH = "/embeddings";

const text = z.string().min(1);
const texts = z.union([text.transform((one) => [one]), z.array(text).min(1)]);
const overHttp = z.strictObject({ model: text, input: texts });
const onBinding = z.strictObject({ model: text, text: texts });

export function readBatch(body: unknown, { embeds, flavour }: Dialect): SeenBatch {
  const given = flavour === "workers-ai" ? parse(onBinding, body) : parse(overHttp, body);
  const batch = { model: given.model, texts: "text" in given ? given.text : given.input };
  const { inputs = 0, tokens = 0 } = embeds ?? {};
  demand(batch.texts.length <= inputs, `At most ${inputs} inputs can be in one batch.`);
  for (const one of batch.texts) {
    demand(one.isWellFormed(), "The input is not valid Unicode.");
    demand(countTokens(one) <= tokens, `This model's maximum context length is ${tokens} tokens.`);
  }
  return batch;
}

export function writeVectors(vectors: number[][], { model, texts }: SeenBatch, { flavour }: Dialect): object {
  if (flavour === "workers-ai") return { shape: [vectors.length, vectors[0]?.length], data: vectors };
  const data = vectors.map((embedding, index) => ({ object: "embedding", index, embedding }));
  if (flavour === "gemini")
    return { object: "list", model, data: data.map((item) => ({ ...item, index: item.index || undefined })) };
  const used = countTokens(texts.join(""));
  // Only the index says which text a vector is for.
  return { object: "list", model, data: data.reverse(), usage: { prompt_tokens: used, total_tokens: used } };
}
