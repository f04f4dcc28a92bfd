import type { ImageType, ToolCall, Usage } from "nahida-sdk";

/** An image whose bytes are a blob. */
export interface StoredImage {
  id: string;
  mime: ImageType;
  bytes: number;
  tokens: number;
  /** Written on receipt by a model that can see. */
  description?: string;
}

/** A step's model call, with its retries. */
export interface Step {
  ms: number;
  usage?: Usage;
}

export interface RunStart {
  at: number;
  /** Set if a message caused the run. */
  waitMs?: number;
}

export interface RunEnd {
  at: number;
  outcome: "done" | "stopped" | "failed";
  error?: string;
  /** A last step that left no entry. */
  step?: Step & { model: string };
}

/** A run's timeline, kept in rows that are written anyway. No model is sent any of it. */
interface Traced {
  /** On what caused a run. */
  start?: RunStart;
  /** On a run's last row, unless that is its answer. */
  end?: RunEnd;
}

/** A person's message, or a note from the bot itself, with its header line. */
export interface UserEntry extends Traced {
  type: "user";
  text: string;
  images?: StoredImage[];
  /** The ids of the facts that this note recalls. */
  recalled?: number[];
}

export interface AssistantEntry extends Traced {
  type: "assistant";
  text: string;
  toolCalls: ToolCall[];
  reasoning?: string;
  native?: unknown;
  model: string;
  /** The fingerprint of the request that this answered. `native` holds only under the same one. */
  prefix: string;
  step?: Step;
}

export interface ResultEntry extends Traced {
  type: "result";
  /** The position of the call in the assistant entry before it. Providers' own ids can repeat. */
  call: number;
  text: string;
  isError: boolean;
}

/** History in its one neutral form. It is only ever appended to. */
export type Entry = UserEntry | AssistantEntry | ResultEntry;

export interface Row {
  seq: number;
  entry: Entry;
}

/** What requests show of the history. It changes only at a cut, so the prompt's prefix holds between cuts. */
export interface View {
  /** The first row that is shown. */
  from: number;
  /** Stands for the rows of this conversation before `from`. */
  summary?: string;
  /** Before these rows, images are only named and reasoning is left out. */
  imagesFrom: number;
  reasoningFrom: number;
  /** Ranges of rows that a provider refused, both ends included. */
  withdrawn: [number, number][];
  /** Raised to stop sending the native payloads that exist so far. */
  epoch: number;
}

export function viewFrom(from: number): View {
  return { from, imagesFrom: 0, reasoningFrom: 0, withdrawn: [], epoch: 0 };
}

export function visibleRows(rows: Row[], view: View): Row[] {
  return rows.filter(
    ({ seq }) => seq >= view.from && !view.withdrawn.some(([first, last]) => seq >= first && seq <= last),
  );
}

export interface OpenCall {
  index: number;
  call: ToolCall;
}

/** The calls at the end of the history that have no result yet. */
export function openCalls(rows: Row[]): OpenCall[] {
  const at = rows.findLastIndex((row) => row.entry.type !== "result");
  const last = rows[at]?.entry;
  if (last?.type !== "assistant") return [];
  const answered = rows.slice(at + 1).map(({ entry }) => entry.type === "result" && entry.call);
  return last.toolCalls.flatMap((call, index) => (answered.includes(index) ? [] : [{ index, call }]));
}
