import { desc, sql } from "drizzle-orm";
import type { Transcript } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import { history } from "../schema.ts";
import { param, statement } from "./statements.ts";
import type { Store } from "./store.ts";

const MAX_SHOWN = 2000;
const ENCODED = /(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/_-]{200,}={0,2}/g;
const SIGNED_QUERY = /\?(?=\S{0,2000}?(?:sig|token|key|expire|credential)\w*=)[^\s"')]+/gi;

const selectLast = statement((database) =>
  database
    .select({
      at: history.at,
      from: sql<"user" | "assistant">`entry ->> 'type'`,
      text: sql<string>`substr(entry ->> 'text', 1, ${2 * MAX_SHOWN})`,
    })
    .from(history)
    .where(sql`entry ->> 'type' != 'result' AND entry ->> 'recalled' IS NULL AND entry ->> 'text' != ''`)
    .orderBy(desc(history.seq))
    .limit(param("limit"))
    .prepare(),
);

/** The last messages as another session may read them: words alone, with no encoded data or signed address. */
export function transcriptOf(store: Store, limit: number): Transcript {
  const messages = selectLast(store)
    .all({ limit })
    .reverse()
    .map((row) => ({
      ...row,
      text: ellipsize(row.text.replace(SIGNED_QUERY, "?…").replace(ENCODED, "[data]"), MAX_SHOWN),
    }));
  return { messages };
}
