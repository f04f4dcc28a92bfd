import { and, eq, isNotNull, sql } from "drizzle-orm";
import type { Item } from "../../../api/route.ts";
import type { listUndelivered } from "../../../api/routes/sessions.ts";
import { outbox } from "../schema.ts";
import type { OutboxItem } from "../sending/outbox.ts";
import { notice } from "../sending/owners.ts";
import type { Session } from "../session.ts";
import { param, statement } from "../storage/statements.ts";

const isFailed = isNotNull(outbox.failure);
const selectFailed = statement((database) =>
  database.select().from(outbox).where(isFailed).orderBy(outbox.seq).prepare(),
);
const takeFailed = statement((database) =>
  database
    .delete(outbox)
    .where(and(isFailed, eq(outbox.seq, param("seq"))))
    .returning()
    .prepare(),
);
const fillNewest = statement((database) =>
  database
    .update(outbox)
    .set({ item: sql`${param("json")}` })
    .where(sql`seq = (SELECT max(seq) FROM outbox)`)
    .prepare(),
);

function textOf(item: OutboxItem): string {
  if (item.type === "part") return item.part.text;
  if (item.type === "bundle") return item.bundle.markdown;
  if (item.type === "file") return item.caption ?? "";
  return item.type === "owners" ? item.notice.markdown.en : "";
}

export function undeliveredOf({ store }: Session): Item<typeof listUndelivered>[] {
  return selectFailed(store)
    .all()
    .map(({ seq, at, attempts, failure, item }) => ({
      id: seq,
      at,
      attempts,
      failure: failure ?? "",
      text: textOf(item),
    }));
}

/** A bundle that arrives removes the rows behind it as its own parts. A failed one has lost those, so it goes as parts. */
function toSendAgain(item: OutboxItem): OutboxItem[] {
  if (item.type !== "bundle") return [item];
  const { parts, buttons } = item.bundle;
  return parts.map((part, at) => ({
    type: "part",
    part: { ...part, buttons: at === parts.length - 1 ? buttons : undefined },
  }));
}

/** False if there is no such undelivered item. */
export function settleUndelivered(session: Session, seq: number, choice: "retry" | "discard"): boolean {
  return session.commit(() => {
    const [row] = takeFailed(session.store).all({ seq });
    for (const item of row && choice === "retry" ? toSendAgain(row.item) : []) {
      // The outbox keeps its head in memory, so it has to add the row itself.
      session.outbox.tellOwners(notice("", () => ""));
      fillNewest(session.store).run({ json: JSON.stringify(item) });
    }
    return row !== undefined;
  });
}
