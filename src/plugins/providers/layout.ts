import type { AssistantMessage, ToolCall } from "nahida-sdk";

/**
 * Responses and Messages want an answer back as the same blocks in the same order. Their native payload is
 * that order: a slot for each block, holding only what the neutral message lacks.
 */
interface TextSlot {
  type: "text";
  /** Where this block begins in the message's text. */
  from: number;
}

export type Block<Slot> =
  | { type: "text"; text: string; slot?: Slot }
  | { type: "call"; call: ToolCall; slot?: Slot }
  | { type: "reasoning"; slot: Slot };

/** Leaves out reasoning that led to nothing: it was cut off, and a turn may not end with it. */
export function answered<Slot extends { type: string }>(slots: Slot[]): Slot[] {
  return slots.slice(0, slots.findLastIndex((slot) => slot.type !== "reasoning") + 1);
}

/**
 * Fills the slots from the message. It may have been edited since, so slots with nothing left to hold are
 * skipped, and text and calls that have no slot come last.
 */
export function arrange<Slot extends TextSlot | { type: "call" | "reasoning" }>(
  message: AssistantMessage,
  slots: Slot[],
): Block<Slot>[] {
  const ends = slots.flatMap((slot) => (slot.type === "text" ? slot.from : [])).slice(1);
  const calls = [...message.toolCalls];
  const blocks: Block<Slot>[] = [];
  let from = 0;
  const addText = (slot?: Slot) => {
    const to = ends.shift() ?? message.text.length;
    const text = message.text.slice(from, to).toWellFormed();
    from = to;
    if (text.trim()) blocks.push({ type: "text", text, slot });
  };
  for (const slot of slots) {
    if (slot.type === "text") addText(slot);
    else if (slot.type === "reasoning") blocks.push({ type: "reasoning", slot });
    else for (const call of calls.splice(0, 1)) blocks.push({ type: "call", call, slot });
  }
  addText();
  for (const call of calls) blocks.push({ type: "call", call });
  return blocks;
}
