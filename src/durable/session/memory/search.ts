import { fused, nearest, shortlist, YARDSTICKS } from "../../../agent/similarity.ts";
import { clipTokens } from "../../../agent/tokens.ts";
import { spaceOf } from "../../../core/access.ts";
import { driverError } from "../../../store/database.ts";
import { readSketches, readVectors } from "../../../store/fact-vectors.ts";
import { type FactRow, searchFacts } from "../../../store/facts.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { catchUp, type Embedder, embed, labelOf, type Patience } from "./embedding.ts";

/** How many facts each ranking brings to the fusion. */
const CANDIDATES = 60;
/** The smallest models read 512. */
const QUERY_TOKENS = 400;

export interface Search {
  words: string;
  /** A few texts, to any of which a fact may be near. */
  meanings: string[];
  limit: number;
  patience: Patience;
}

async function byMeaning(embedder: Embedder, space: string, search: Search): Promise<FactRow[]> {
  const { session, model } = embedder;
  const texts = search.meanings.flatMap((text) => clipTokens(text.trim(), QUERY_TOKENS).toWellFormed() || []);
  if (texts.length === 0) return [];
  const vectors = await embed(embedder, [...texts, ...YARDSTICKS]);
  const [queries, yardsticks] = [vectors.slice(0, texts.length), vectors.slice(texts.length)];
  const label = labelOf(model, queries[0]);
  const { sketches, unembedded } = await readSketches(await session.database(), space, label);
  for (const [id, sketch] of await catchUp(embedder, label, unembedded, search.patience))
    sketches.set(id, sketch);
  const ids = queries.flatMap((query) => shortlist(query, sketches, Math.floor(CANDIDATES / queries.length)));
  if (ids.length === 0) return [];
  const candidates = await readVectors(await session.database(), label, ids);
  return nearest(candidates, queries, yardsticks).map(({ fact }) => fact);
}

/** The best of the facts that this chat can see: by keywords, and by meaning too while an embedding model works. */
export async function findFacts(session: Session, standing: Admitted, search: Search): Promise<FactRow[]> {
  const space = spaceOf(session.chat, standing.caller.person);
  const model = standing.bot.models.embedding;
  const near = model
    ? await byMeaning({ session, standing, model }, space, search).catch((error: unknown) => {
        session.log.warn("memory.keywords_only", { error: driverError(error) });
        return [];
      })
    : [];
  const depth = near.length > 0 ? CANDIDATES : search.limit;
  const matching = await searchFacts(await session.database(), space, search.words, depth);
  return fused(matching, near).slice(0, search.limit);
}
