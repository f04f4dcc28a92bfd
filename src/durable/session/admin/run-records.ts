import { eq, sql } from "drizzle-orm";
import type { ToolCall } from "nahida-sdk";
import type { RunEnd, RunStart } from "../../../agent/entries.ts";
import { ellipsize } from "../../../core/clip.ts";
import type { Bot } from "../../../host/bot.ts";
import { TOOL_CALL, TOOL_SEARCH } from "../../../host/registry.ts";
import { addTo, type Counts, inHourOf, observed } from "../../../store/counts.ts";
import { history } from "../schema.ts";
import type { Session } from "../session.ts";
import type { RunState } from "../storage/state.ts";
import { param, statement } from "../storage/statements.ts";
import { count } from "./counting.ts";

const MAX_FAILURE = 300;

const markEnd = statement((database) =>
  database
    .update(history)
    .set({ entry: sql`json_set(entry, '$.end', json(${param("end")}))` })
    .where(eq(history.seq, param("seq")))
    .prepare(),
);

/** For the run's first row. A message carries the time of its arrival, and the bot's own notes do not. */
export function startOf({ inbox }: Session, { trigger, startedAt }: RunState): RunStart {
  const item = inbox.find(trigger)?.item;
  const arrivedAt = item && "arrivedAt" in item ? Number(item.arrivedAt) : undefined;
  return { at: startedAt, waitMs: arrivedAt && Math.max(0, startedAt - arrivedAt) };
}

/** The tool that a call is for, also where it goes through the one that calls rare tools. */
export function toolNameOf({ name, arguments: text }: Omit<ToolCall, "id">): string {
  return (name === TOOL_CALL && /"name"\s*:\s*"([\w-]{1,64})"/.exec(text)?.[1]) || name;
}

function toolCounts({ history }: Session, run: RunState, bot: Bot | undefined): Counts {
  const counts: Counts = {};
  let calls: ToolCall[] = [];
  for (const { entry } of history.rows().filter(({ seq }) => seq >= run.from)) {
    if (entry.type === "assistant") calls = entry.toolCalls;
    const call = entry.type === "result" && calls[entry.call];
    if (!call) continue;
    const name = toolNameOf(call);
    // A model can make up any number of names.
    const known = name === TOOL_SEARCH || bot?.tools.has(name) ? name : "other";
    addTo(counts, { [`tool:${known}:${entry.isError ? "error" : "ok"}`]: 1 });
  }
  return counts;
}

/** Inside the run's last commit. One that ends with its answer is not marked, so that it writes no further row. */
export function recordEnd(
  session: Session,
  run: RunState,
  end: Omit<RunEnd, "at">,
  bot: Bot | undefined,
): void {
  const { state, history, store } = session;
  session.feed?.runEnded(end.error);
  const at = Date.now();
  const rows = history.rows();
  const last = rows.at(-1);
  if (last && last.seq >= run.from && (end.outcome !== "done" || end.step)) {
    last.entry.end = { ...end, at };
    markEnd(store).run({ seq: last.seq, end: JSON.stringify(last.entry.end) });
  }

  const counts = { ...toolCounts(session, run, bot), [`run:${end.outcome}`]: 1, busyMs: at - run.startedAt };
  const { waitMs } = rows.findLast(({ seq, entry }) => seq >= run.from && entry.start)?.entry.start ?? {};
  if (waitMs !== undefined) {
    const latency = waitMs + at - run.startedAt;
    const hourly = inHourOf(at, { messages: 1, failures: Number(end.outcome === "failed"), ms: latency });
    Object.assign(counts, hourly, observed("latency", latency), observed("wait", waitMs));
  }
  const { outcome, error } = end;
  const ms = at - run.startedAt;
  count(state, counts, { at, event: `run.${outcome}`, session: session.id, ms, steps: run.steps, error });
}

/** Inside the commit that gives up on sending something. */
export function recordUndelivered({ id, state }: Session, failure: string): void {
  const error = ellipsize(failure, MAX_FAILURE);
  count(state, { undelivered: 1 }, { at: Date.now(), event: "send.abandoned", session: id, error });
}
