import type { Output } from "../../api/route.ts";
import { readLogs } from "../../api/routes/logs.ts";
import { type AuditRow, auditAfter, readAudit } from "../../store/audit.ts";
import { type Happening, recentHappenings } from "../../store/happenings.ts";
import { databaseOf, handle } from "./handler.ts";
import { numberIn } from "./pages.ts";

const MAX_AUDITED = 200;

type Entry = Output<typeof readLogs>["entries"][number];

function happened({ at, event, session, ...detail }: Happening): Entry {
  const isError = event === "run.failed" || event === "send.abandoned";
  return { at, level: isError ? "error" : "info", event, session, detail };
}

function audited({ at, event, subject, actor, session, detail }: AuditRow): Entry {
  return {
    at,
    level: "info",
    event,
    session: session ?? undefined,
    detail: { subject, ...(actor !== null && { actor }), ...detail },
  };
}

export const LOGS = [
  // The cursor says how far each source was read. Times would not do, since sessions report late and out of order.
  handle(readLogs, async ({ after, limit }, { env }) => {
    const read = new URLSearchParams(after);
    const lastId = after === undefined ? undefined : numberIn(read.get("audit") ?? "");
    const database = await databaseOf(env);
    const [days, audit] = await Promise.all([
      recentHappenings(database),
      lastId === undefined ? readAudit(database, { limit }) : auditAfter(database, lastId, MAX_AUDITED),
    ]);
    const unread = days.flatMap(({ day, total, happenings }) => {
      const fresh = total - (numberIn(read.get(day) ?? undefined) ?? 0);
      return fresh > 0 ? happenings.slice(-fresh) : [];
    });
    audit.sort((a, b) => a.id - b.id);
    const entries = [...unread.map(happened), ...audit.map(audited)].sort((a, b) => a.at - b.at);
    const cursor = new URLSearchParams([
      ["audit", String(audit.at(-1)?.id ?? lastId ?? 0)],
      ...days.map(({ day, total }) => [day, String(total)]),
    ]);
    return { entries: after === undefined ? entries.slice(-limit) : entries, cursor: String(cursor) };
  }),
];
