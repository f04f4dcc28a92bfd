import type { Settings } from "../core/settings/schema.ts";
import { layOut, MAX_IMAGE_BYTES, SHARES, tokensOf } from "./blocks.ts";
import { type Row, type View, visibleRows } from "./entries.ts";
import type { Frame } from "./frame.ts";
import { clipTokens, estimateTokens } from "./tokens.ts";

/** A waking session reads every row in view, and rows read are billed, so their number has a bound too. */
export const MAX_ROWS = 600;
/** A cut leaves this much of the room in use, so that the next one is many turns away. */
const KEPT = 0.35;
/** From here on a summary is written between runs, before a run has to wait for one. */
const NEARLY_FULL = 0.75;
const RECENT_MESSAGES = 3;

/** How much of what a request may hold is in use. Above 1 it needs a cut. */
export function fullness(rows: Row[], view: View, frame: Frame): number {
  const count =
    rows.length -
    Math.max(
      0,
      rows.findIndex((row) => row.seq >= view.from),
    );
  return Math.max(tokensOf(layOut(rows, view, frame), view, frame) / frame.room, count / MAX_ROWS);
}

export function isNearlyFull(rows: Row[], view: View, frame: Frame): boolean {
  return fullness(rows, view, frame) > NEARLY_FULL;
}

/** The first row to keep. It starts a block, a person's message if it can, and the last block always stays. */
export function cutPoint(rows: Row[], view: View, frame: Frame): number {
  const blocks = layOut(rows, view, frame);
  const lastSeq = rows.at(-1)?.seq ?? 0;
  let tokens = 0;
  const tooOld = blocks.findLastIndex((block) => {
    tokens += block.tokens;
    return tokens > frame.room * KEPT || lastSeq - block.seq > MAX_ROWS * KEPT;
  });
  const kept = blocks.slice(Math.min(tooOld + 1, blocks.length - 1));
  return (kept.find((block) => block.type === "user") ?? kept[0])?.seq ?? lastSeq + 1;
}

export function cutAt(view: View, from: number, summary: string | undefined): View {
  return { ...view, from, summary, withdrawn: view.withdrawn.filter(([, last]) => last >= from) };
}

/** Cuts with no new summary. A cut in the middle of a run keeps the message that the run is about. */
export function slide(rows: Row[], view: View, frame: Frame): View {
  const from = cutPoint(rows, view, frame);
  const visible = visibleRows(rows, view);
  const asked = visible.findLast((row) => row.entry.type === "user");
  const share = (frame.room * SHARES.summary) / 2;
  const request =
    asked && asked.seq < from ? `The last message:\n${clipTokens(asked.entry.text, share)}` : "";
  const known = request ? [clipTokens(view.summary ?? "", share), request].join("\n\n").trim() : view.summary;
  return cutAt(view, from, known ?? "Nothing.");
}

/** The row from which the newest items stay within `limit`, or `undefined` if all of them do. */
function keepWithin(items: { seq: number; size: number }[], limit: number, keep: number): number | undefined {
  if (items.reduce((sum, item) => sum + item.size, 0) <= limit) return undefined;
  let total = 0;
  const firstToGo = items.findLast((item) => {
    total += item.size;
    return total > keep;
  });
  return (firstToGo?.seq ?? 0) + 1;
}

function imagesFrom(visible: Row[], view: View, { images }: Settings, runFrom: number): number {
  const messages = visible.flatMap(({ seq, entry }) =>
    entry.type === "user" && seq >= view.imagesFrom ? [{ seq, attached: entry.images ?? [] }] : [],
  );
  // Each image takes its share of whichever limit it is heavier on.
  const items = messages.flatMap(({ seq, attached }) =>
    attached.map(({ bytes }) => ({ seq, size: Math.max(1 / images.maxCount, bytes / MAX_IMAGE_BYTES) })),
  );
  const oldest = {
    cache_aware: 0,
    native_recent: Math.min(runFrom, messages.at(-RECENT_MESSAGES)?.seq ?? 0),
    description_only: runFrom,
  }[images.policy];
  const aged = items.findLast((item) => item.seq < oldest);
  const ofThisRun = items.reduce((sum, item) => sum + (item.seq >= runFrom ? item.size : 0), 0);
  const limit = 1 + Number.EPSILON * images.maxCount;
  const crowded = keepWithin(items, limit, Math.min(limit, Math.max(0.5, ofThisRun + Number.EPSILON)));
  return Math.max(view.imagesFrom, aged ? aged.seq + 1 : 0, Math.min(crowded ?? 0, items.at(-1)?.seq ?? 0));
}

function reasoningFrom(visible: Row[], view: View, { reasoning }: Settings, runFrom: number): number {
  if (reasoning.policy === "append") return view.reasoningFrom;
  const items = visible.flatMap(({ seq, entry }) =>
    entry.type === "assistant" &&
    seq >= view.reasoningFrom &&
    seq < runFrom &&
    (entry.reasoning || entry.native)
      ? [{ seq, size: estimateTokens(entry.reasoning || JSON.stringify(entry.native)) }]
      : [],
  );
  const budget = reasoning.policy === "strip" ? 0 : reasoning.budgetTokens;
  return keepWithin(items, budget, budget / 2) ?? view.reasoningFrom;
}

/**
 * Applies the image and reasoning policies. A limit that is passed is cut back by half, so that the prefix
 * changes rarely. The reasoning of the run that starts at `runFrom` always stays: providers demand it.
 */
export function age(rows: Row[], view: View, settings: Settings, runFrom: number): View {
  const visible = visibleRows(rows, view);
  return {
    ...view,
    imagesFrom: imagesFrom(visible, view, settings, runFrom),
    reasoningFrom: reasoningFrom(visible, view, settings, runFrom),
  };
}
