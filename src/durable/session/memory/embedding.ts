import { ModelError, type ModelErrorKind, TimeoutError } from "nahida-sdk";
import type { Model } from "../../../agent/routing.ts";
import { quantised, sketchOf } from "../../../agent/similarity.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { SECOND, withTimeout } from "../../../core/time.ts";
import { driverError } from "../../../store/database.ts";
import { countFailure, readTexts, saveVectors, type Unembedded } from "../../../store/fact-vectors.ts";
import { metered } from "../models/model-calls.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

const CALL_SECONDS = 10;
const MAX_DIMENSIONS = 4096;
const SLICE_TOKENS = 8000;
/**
 * How many facts may share a call, by how often one of them has failed. So a server with a small limit is
 * served, and a fact that the model will not take ends up alone, and is then left to keywords.
 */
const SLICE_SIZES = [32, 8, 2, 1] as const;
/** Failures that the texts caused, and those that they may have. Any other says nothing about them. */
const REFUSALS: ModelErrorKind[] = ["request", "overflow", "refused"];
const MISHAPS: ModelErrorKind[] = ["unavailable", "timeout", "malformed"];

export interface Embedder {
  session: Session;
  standing: Admitted;
  model: Model;
}

/** How much catching up a search may do: so many calls, of which none begins after so many seconds. */
export interface Patience {
  calls: number;
  seconds: number;
}

export async function embed({ session, standing, model }: Embedder, texts: string[]): Promise<number[][]> {
  const tokens = estimateTokens(texts.join(""));
  const { vectors } = await withTimeout(CALL_SECONDS, undefined, (signal) =>
    metered(session, { standing, model, job: "embedding", tokens, signal }, async (provider, context) => {
      if (!provider.embed) throw new ModelError("request", `${model.provider} makes no embeddings.`);
      return { text: "", ...(await provider.embed({ model: model.id, texts }, context)) };
    }),
  );
  if (vectors.some(({ length }) => length > MAX_DIMENSIONS)) {
    throw new ModelError("malformed", `${model.spec} makes vectors of over ${MAX_DIMENSIONS} dimensions.`, {
      fix: "Set embeddingModel to a smaller model.",
    });
  }
  return vectors;
}

/** What vectors are stored under. Only those with the same label can be compared. */
export function labelOf(model: Model, vector: number[] = []): string {
  return `${model.spec} ${vector.length}`;
}

type Waiting = Unembedded & { text: string };

const isWorthTrying = ({ failures }: Unembedded): boolean => failures < SLICE_SIZES.length;

function nextSlice(queue: Waiting[]): Waiting[] {
  let [tokens, most] = [0, Infinity];
  const end = queue.findIndex(({ text, failures }, count) => {
    tokens += estimateTokens(text);
    most = Math.min(most, SLICE_SIZES[failures] ?? 1);
    return count >= most || tokens > SLICE_TOKENS;
  });
  return end < 0 ? queue : queue.slice(0, Math.max(1, end));
}

/** Gives vectors to some facts that have none, and returns their sketches. Call it once the model has answered. */
export async function catchUp(
  embedder: Embedder,
  label: string,
  unembedded: Unembedded[],
  { calls, seconds }: Patience,
): Promise<Map<number, Uint8Array>> {
  const { session, model } = embedder;
  const sketches = new Map<number, Uint8Array>();
  const wanted = unembedded.filter(isWorthTrying).slice(0, calls * SLICE_SIZES[0]);
  if (wanted.length === 0) return sketches;
  const idsOf = (some: Unembedded[]): number[] => some.map(({ id }) => id);
  const texts = await readTexts(await session.database(), idsOf(wanted));
  let queue = wanted.flatMap((fact) => {
    const text = texts.get(fact.id);
    return text ? { ...fact, text } : [];
  });

  const stopAt = Date.now() + seconds * SECOND;
  for (let call = 0; call < calls && queue.length > 0 && Date.now() < stopAt; call++) {
    const slice = nextSlice(queue);
    try {
      const vectors = await embed(
        embedder,
        slice.map(({ text }) => text),
      );
      if (labelOf(model, vectors[0]) !== label)
        throw new ModelError("malformed", `The vectors of ${model.spec} differ in length from call to call.`);
      const made = slice.map(({ id }, at) => {
        const vector = vectors[at] ?? [];
        return { id, sketch: sketchOf(vector), vector: quantised(vector) };
      });
      await saveVectors(await session.database(), label, made);
      for (const { id, sketch } of made) sketches.set(id, sketch);
      queue = queue.slice(slice.length);
    } catch (error) {
      session.log.warn("memory.unembedded", { facts: slice.length, error: driverError(error) });
      const kind = error instanceof ModelError ? error.kind : error instanceof TimeoutError && "timeout";
      if (!kind || ![...REFUSALS, ...MISHAPS].includes(kind)) break;
      await countFailure(await session.database(), label, idsOf(slice));
      if (MISHAPS.includes(kind)) break;
      for (const fact of slice) fact.failures++;
      queue = queue.filter(isWorthTrying);
    }
  }
  return sketches;
}
