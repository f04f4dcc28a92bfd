// Rich messages gain kinds of block all the time, so this follows the fields that hold words, whatever the kind.

/** Telegram allows 16 levels, and each takes up to four steps here. */
const MAX_STEPS = 80;

const MEDIA = new Set(["photo", "video", "animation", "audio", "voice_note", "document", "map"]);
const LINES = [
  "summary",
  "text",
  "expression",
  "alternative_text",
  "blocks",
  "items",
  "cells",
  "caption",
  "credit",
];
/** What goes between the elements of a field's array, and of the arrays in that. */
const SEPARATORS: Record<string, string[]> = { blocks: ["\n"], items: ["\n"], cells: ["\n", " | "] };

function wordsIn(node: unknown, steps: number, [separator = "", ...inner]: string[] = []): string {
  if (typeof node === "string") return node;
  if (typeof node !== "object" || node === null || steps > MAX_STEPS) return "";
  if (Array.isArray(node)) return node.map((child) => wordsIn(child, steps + 1, inner)).join(separator);

  const fields: Record<string, unknown> = { ...node };
  const { type, label, url, has_checkbox, is_checked } = fields;
  const words = LINES.map((field) => wordsIn(fields[field], steps + 1, SEPARATORS[field]))
    .filter(Boolean)
    .join("\n");
  const pieces = [
    typeof type === "string" && MEDIA.has(type) && `[${type.replace("_", " ")}]`,
    typeof label === "string" && label,
    has_checkbox && (is_checked ? "☑" : "☐"),
    words,
    typeof url === "string" && url !== words && `(${url})`,
  ];
  return pieces.filter(Boolean).join(" ");
}

/** The words of a rich message that came in: a line for each block or row, and a label for each piece of media. */
export function richMessageText(message: unknown): string {
  return wordsIn(message, 0) || "[rich message]";
}
