import type { Entry, Step } from "../../../agent/entries.ts";
import type { Item } from "../../../api/route.ts";
import type { listRuns, listTranscript } from "../../../api/routes/sessions.ts";
import type { Page } from "../../../api/shapes.ts";
import { ellipsize } from "../../../core/clip.ts";
import type { Session } from "../session.ts";
import { toolNameOf } from "./run-records.ts";

/** A page ends early once it has read this much. */
const PAGE_CHARACTERS = 4_000_000;
const MAX_EXCERPT = 300;

type Run = Item<typeof listRuns>;
type StoredRow = { seq: number; conversation: number; run: string; at: number };
type HistoryRow = StoredRow & { entry: Entry; characters: number };

export interface Range {
  before: number | undefined;
  limit: number;
}

/** Newest first. A cursor reads only as far as it is taken, which Drizzle's driver cannot do. */
function* rowsBefore({ store }: Session, before = Number.MAX_SAFE_INTEGER): Generator<HistoryRow> {
  const query = `SELECT seq, conversation, run, at, json_remove(entry, '$.native') AS json
    FROM history WHERE seq < ? ORDER BY seq DESC`;
  for (const { json, ...row } of store.sql.exec<StoredRow & { json: string }>(query, before))
    yield { ...row, entry: JSON.parse(json), characters: json.length };
}

function shown({ entry, characters: _, ...row }: HistoryRow): Item<typeof listTranscript> {
  const common = { ...row, type: entry.type, text: entry.text };
  if (entry.type === "user") return { ...common, images: entry.images?.length };
  if (entry.type === "result") return { ...common, call: entry.call, isError: entry.isError };
  const toolCalls = entry.toolCalls.map(({ id: _, ...call }) => call);
  return { ...common, model: entry.model, reasoning: entry.reasoning, toolCalls };
}

export function transcriptPage(
  session: Session,
  { before, limit }: Range,
): Page<Item<typeof listTranscript>> {
  const items = [];
  let read = 0;
  for (const row of rowsBefore(session, before)) {
    if (items.length === limit || read > PAGE_CHARACTERS) return { items, next: String(row.seq + 1) };
    items.push(shown(row));
    read += row.characters;
  }
  return { items, next: null };
}

function stepOf(
  at: number,
  model: string,
  { ms, usage }: Step = { ms: 0 },
  tools: string[] = [],
): Run["steps"][number] {
  return { startedAt: at - ms, ms, model, tokens: usage, tools: tools.map((name) => ({ name })) };
}

/** `rows` are oldest first. */
function runOf({ state }: Session, rows: [HistoryRow, ...HistoryRow[]]): Run {
  const [first] = rows;
  const last = rows.at(-1) ?? first;
  const { end } = last.entry;
  const steps: Run["steps"] = [];
  for (const { at, entry } of rows) {
    const step = steps.at(-1);
    const tool = entry.type === "result" && step?.tools[entry.call];
    if (step && tool) {
      tool.ms = at - step.startedAt - step.ms;
      tool.error = entry.isError ? ellipsize(entry.text, MAX_EXCERPT) : undefined;
    }
    if (entry.type === "assistant")
      steps.push(stepOf(at, entry.model, entry.step, entry.toolCalls.map(toolNameOf)));
  }
  if (end?.step) steps.push(stepOf(end.at, end.step.model, end.step));

  const caused = rows.find(({ entry }) => entry.start) ?? first;
  const isRunning = state.run?.id === first.run;
  return {
    id: first.run,
    // Without its header line, if it has more.
    trigger: ellipsize(caused.entry.text.replace(/^\[.*\]\n/, ""), MAX_EXCERPT),
    startedAt: caused.entry.start?.at ?? first.at,
    endedAt: isRunning ? undefined : (end?.at ?? last.at),
    waitMs: caused.entry.start?.waitMs,
    outcome: isRunning ? "running" : (end?.outcome ?? "done"),
    error: end?.error,
    steps,
  };
}

export function runsPage(session: Session, { before, limit }: Range): Page<Run> {
  const runs: [HistoryRow, ...HistoryRow[]][] = [];
  let next: string | null = null;
  let read = 0;
  for (const row of rowsBefore(session, before)) {
    read += row.characters;
    const current = runs.at(-1);
    if (current?.[0].run === row.run) {
      current.unshift(row);
    } else if (runs.length === limit || read > PAGE_CHARACTERS) {
      next = String(row.seq + 1);
      break;
    } else if (row.run !== "") {
      runs.push([row]);
    }
  }
  return { items: runs.map((rows) => runOf(session, rows)), next };
}
