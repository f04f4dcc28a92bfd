import type { AssistantMessage, ToolCall } from "nahida-sdk";
import {
  type AssistantEntry,
  type ResultEntry,
  type Row,
  type StoredImage,
  type UserEntry,
  type View,
  visibleRows,
} from "./entries.ts";
import type { Frame } from "./frame.ts";
import { frameNote, imageNote } from "./framing.ts";
import { clipTokens, estimateTokens } from "./tokens.ts";

/** What a message or a call costs beyond its text. */
const OVERHEAD = 8;
/** In one request. Their Base64 is in memory several times over while it is made. */
export const MAX_IMAGE_BYTES = 10_000_000;
const NO_RESULT = "Interrupted, outcome unknown.";

/** The most of the room that each piece may take. No block is larger than what a summary leaves. */
export const SHARES = {
  summary: 1 / 8,
  user: 1 / 2,
  images: 1 / 4,
  step: 3 / 4,
  text: 1 / 8,
  calls: 1 / 8,
  results: 3 / 8,
};

export interface UserBlock {
  type: "user";
  parts: (string | StoredImage)[];
}

export interface AssistantBlock {
  type: "assistant";
  message: AssistantMessage;
  prefix: string;
  /** One for each call, in the same order. */
  results: { text: string; isError: boolean }[];
}

/** What stays or goes as one: a person's message, or an assistant's with the results of its calls. */
export type Block = (UserBlock | AssistantBlock) & { seq: number; tokens: number };

function clean(text: string, tokens: number): string {
  return text.trim() === "" ? "" : clipTokens(text, tokens).toWellFormed();
}

/** The JSON text of an object, whatever the model wrote. */
function cleanArguments(text: string, tokens: number): string {
  if (estimateTokens(text) > tokens) return '{"omitted":"too long"}';
  try {
    const json = JSON.stringify(JSON.parse(text));
    if (!json.startsWith("{")) return "{}";
    // Stringifying escapes a surrogate only if it is unpaired, which some providers reject.
    const mended = json.replace(/\\ud[89a-f][\da-f]{2}/g, "\\ufffd");
    return mended === json && text.isWellFormed() ? text : mended;
  } catch {
    return "{}";
  }
}

function cleanCall(call: ToolCall, tokens: number): ToolCall {
  const name = call.name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![a-z])/i, "x")
    .slice(0, 64);
  return { id: call.id, name, arguments: cleanArguments(call.arguments, tokens) };
}

function userBlock(seq: number, entry: UserEntry, view: View, frame: Frame): Block {
  const { images = [] } = entry;
  const attached: StoredImage[] = [];
  const lines = [entry.text];
  let imageTokens = 0;
  let imageBytes = 0;
  for (const image of images) {
    const fits =
      imageTokens + image.tokens <= frame.room * SHARES.images && imageBytes + image.bytes <= MAX_IMAGE_BYTES;
    if (frame.model.images && seq >= view.imagesFrom && fits) {
      attached.push(image);
      imageTokens += image.tokens;
      imageBytes += image.bytes;
      lines.push(frameNote(`Image ${image.id} is attached.`));
    } else {
      lines.push(imageNote(image, frame.canLookAgain));
    }
  }
  const text = clean(lines.join("\n"), frame.room * SHARES.user) || frameNote("An empty message.");
  return {
    type: "user",
    seq,
    parts: [text, ...attached],
    tokens: OVERHEAD + estimateTokens(text) + imageTokens,
  };
}

function stepWithin(
  room: number,
  seq: number,
  entry: AssistantEntry,
  results: ResultEntry[],
  view: View,
): Block {
  const count = entry.toolCalls.length;
  // A step with more calls than the room can even name loses the last of them.
  const calls = entry.toolCalls.slice(0, Math.max(1, Math.floor(room / 400)));
  const toolCalls = calls.map((call) => cleanCall(call, (room * SHARES.calls) / calls.length));
  const text = clean(entry.text, room * (count === 0 ? SHARES.user : SHARES.text));
  const keepsReasoning = seq >= view.reasoningFrom;
  const reasoning = keepsReasoning && entry.reasoning ? clean(entry.reasoning, room * SHARES.text) : "";

  // The native payload repeats the message, so it cannot go with one that was altered.
  const isIntact =
    keepsReasoning &&
    text.trim() === entry.text.trim() &&
    reasoning.trim() === (entry.reasoning ?? "").trim() &&
    toolCalls.length === count &&
    toolCalls.every(
      (call, at) => call.name === calls[at]?.name && call.arguments === (calls[at].arguments || "{}"),
    );
  const message: AssistantMessage = { role: "assistant", text, toolCalls };
  if (reasoning) message.reasoning = reasoning;
  if (isIntact && entry.native !== undefined) message.native = entry.native;

  const answers = calls.map((_, index) => {
    const { text = NO_RESULT, isError = true } = results.find((result) => result.call === index) ?? {};
    return { text: clean(text, (room * SHARES.results) / calls.length) || "(empty)", isError };
  });
  const pieces = [
    text + reasoning,
    ...toolCalls.map((call) => call.name + call.arguments),
    ...answers.map((answer) => answer.text),
  ];
  const tokens = pieces.reduce((sum, piece) => sum + OVERHEAD + estimateTokens(piece), 0);
  return { type: "assistant", seq, message, prefix: entry.prefix, results: answers, tokens };
}

function assistantBlock(
  seq: number,
  entry: AssistantEntry,
  results: ResultEntry[],
  view: View,
  frame: Frame,
): Block {
  const whole = stepWithin(Infinity, seq, entry, results, view);
  return whole.tokens <= frame.room * SHARES.step ? whole : stepWithin(frame.room, seq, entry, results, view);
}

/** Rows outlive many requests, and laying one out reads all of its text. */
const laidOut = new WeakMap<Row, { key: string; block: Block }>();

/** The visible history as blocks that are each valid and bounded. A result with no call is left out. */
export function layOut(rows: Row[], view: View, frame: Frame): Block[] {
  const visible = visibleRows(rows, view);
  const shape = `${frame.fingerprint} ${view.imagesFrom} ${view.reasoningFrom}`;
  const blocks: Block[] = [];
  for (const [at, row] of visible.entries()) {
    const { seq, entry } = row;
    if (entry.type === "result") continue;
    const results: ResultEntry[] = [];
    for (let next = visible[at + 1]; next?.entry.type === "result"; next = visible[at + 1 + results.length]) {
      results.push(next.entry);
    }
    const key = results.length === 0 ? shape : `${shape} ${results.length}`;
    let known = laidOut.get(row);
    if (known?.key !== key) {
      const block =
        entry.type === "user"
          ? userBlock(seq, entry, view, frame)
          : assistantBlock(seq, entry, results, view, frame);
      known = { key, block };
      laidOut.set(row, known);
    }
    const { block } = known;
    if (block.type === "user" || block.message.text || block.results.length > 0) blocks.push(block);
  }
  return blocks;
}

/** What opens the messages when the start of the conversation has been cut away. */
export function summaryText(view: View, frame: Frame): string | undefined {
  if (view.summary === undefined) return undefined;
  const summary = clean(view.summary, frame.room * SHARES.summary - 4 * OVERHEAD);
  return frameNote("Earlier messages are left out. What is known of them:", summary);
}

/** The size of the messages. */
export function tokensOf(blocks: Block[], view: View, frame: Frame): number {
  return blocks.reduce((sum, block) => sum + block.tokens, estimateTokens(summaryText(view, frame) ?? ""));
}
