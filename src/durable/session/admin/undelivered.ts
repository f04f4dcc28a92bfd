import { isNotNull } from "drizzle-orm";
import type { Item } from "../../../api/route.ts";
import type { listUndelivered } from "../../../api/routes/sessions.ts";
import { outbox } from "../schema.ts";
import type { OutboxItem } from "../sending/outbox.ts";
import type { Session } from "../session.ts";
import { statement } from "../storage/statements.ts";

const selectFailed = statement((database) =>
  database.select().from(outbox).where(isNotNull(outbox.failure)).orderBy(outbox.seq).prepare(),
);

function textOf(item: OutboxItem): string {
  if (item.type === "draft") return item.reply.markdown;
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
  const row = selectFailed(session.store)
    .all()
    .find((failed) => failed.seq === seq);
  if (!row) return false;
  session.commit(() =>
    session.outbox.replaceUndelivered(seq, choice === "retry" ? toSendAgain(row.item) : []),
  );
  return true;
}
