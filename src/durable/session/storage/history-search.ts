import { and, desc, gt, lte, max, sql } from "drizzle-orm";
import type { MemoryService } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import { history } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

/** History has no index, since each turn would pay for it. Rows read are billed too, so a search stops here. */
const MAX_SCANNED = 5000;
const MAX_FOUND = 15;
const MAX_SHOWN = 600;

type Search = MemoryService["searchHistory"];

const selectEnd = statement((database) =>
  database
    .select({ seq: max(history.seq) })
    .from(history)
    .prepare(),
);
const selectAt = statement((database) =>
  database
    .select({ at: history.at })
    .from(history)
    .where(lte(history.seq, param("seq")))
    .orderBy(desc(history.seq))
    .limit(1)
    .prepare(),
);
const selectMatches = statement((database) =>
  database
    .select({ at: history.at, text: sql<string>`entry ->> 'text'` })
    .from(history)
    .where(
      and(
        gt(history.seq, param("after")),
        lte(history.seq, param("last")),
        sql`entry ->> 'type' != 'result' AND entry ->> 'recalled' IS NULL AND entry ->> 'text' != ''`,
        sql`NOT EXISTS (SELECT 1 FROM json_each(${param("words")}) WHERE instr(lower(entry ->> 'text'), lower(value)) = 0)`,
      ),
    )
    .orderBy(desc(history.seq))
    .limit(MAX_FOUND)
    .prepare(),
);

/** The last row from before a time. Rows are in order of time, so it is found by halving. */
function lastBefore(store: Store, time: number): number {
  let [low, high] = [0, selectEnd(store).get()?.seq ?? 0];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((selectAt(store).get({ seq: middle })?.at ?? 0) < time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The part of a long message that holds the first word. */
function excerpt(text: string, word = ""): string {
  const start = Math.max(0, text.toLowerCase().indexOf(word.toLowerCase()) - MAX_SHOWN / 2);
  return ellipsize(start > 0 ? `…${text.slice(start)}` : text, MAX_SHOWN).toWellFormed();
}

export function searchHistory(
  store: Store,
  { words, after = 0, before = Infinity }: Parameters<Search>[0],
): Awaited<ReturnType<Search>> {
  const [first, last] = [lastBefore(store, after), lastBefore(store, before)];
  const reach = Math.max(first, last - MAX_SCANNED);
  const found = selectMatches(store).all({ after: reach, last, words: JSON.stringify(words) });
  const messages = found.map(({ at, text }) => ({ at, text: excerpt(text, words[0]) }));
  if (found.length === MAX_FOUND) return { messages, stoppedAt: found.at(-1)?.at };
  return { messages, stoppedAt: reach > first ? selectAt(store).get({ seq: reach })?.at : undefined };
}
