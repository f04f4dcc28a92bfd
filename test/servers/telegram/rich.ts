import * as z from "zod";
import { findMentions } from "./detection.ts";
import { checkedUrl } from "./html.ts";
import type { Content, Payload } from "./outgoing.ts";
import { badRequest } from "./refusal.ts";

// Only `blocks` is read, and only its kinds that hold text. Media, buttons and mentions of users are refused.

const text: z.ZodType = z.lazy(() =>
  z.union([
    z.string(),
    z.array(text),
    z.strictObject({ type: z.enum(["bold", "italic", "strikethrough", "code"]), text }),
    z.strictObject({ type: z.literal("url"), text, url: z.string() }),
  ]),
);
const set = z.literal(true).optional();
const cell = z.strictObject({
  text: text.optional(),
  is_header: set,
  align: z.enum(["left", "center", "right"]),
  valign: z.enum(["top", "middle", "bottom"]),
});
const blocks: z.ZodType = z.lazy(() => z.array(block));
const item = z.strictObject({
  blocks,
  has_checkbox: set,
  is_checked: set,
  value: z.int32().optional(),
  type: z.enum(["a", "A", "i", "I", "1"]).optional(),
});
const block = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("paragraph"), text }),
  z.strictObject({ type: z.literal("heading"), text, size: z.int().min(1).max(6) }),
  z.strictObject({ type: z.literal("pre"), text, language: z.string().optional() }),
  z.strictObject({ type: z.literal("divider") }),
  z.strictObject({ type: z.literal("mathematical_expression"), expression: z.string().min(1) }),
  z.strictObject({ type: z.literal("blockquote"), blocks }),
  z.strictObject({ type: z.literal("list"), items: z.array(item).min(1) }),
  z.strictObject({ type: z.literal("table"), cells: z.array(z.array(cell).max(20)), is_bordered: set }),
]);
const richMessage = z.strictObject({ blocks, skip_entity_detection: z.boolean().optional() });

export function readRichMessage({ rich_message: message }: Payload): Content {
  const { error } = richMessage.safeParse(message);
  if (error) throw badRequest(`can't parse rich message: ${z.prettifyError(error)}`);
  let count = 0;
  let characters = 0;
  const mentions: string[] = [];

  function readWords(node: Payload | string, depth: number, isOpaque = false): string {
    if (depth > 16) throw badRequest("RICH_MESSAGE_DEPTH_INVALID");
    if (Array.isArray(node)) return node.map((child) => readWords(child, depth, isOpaque)).join("");
    if (typeof node !== "string") {
      if (node.type === "url") checkedUrl(node.url);
      return readWords(node.text, depth + 1, isOpaque || node.type === "code" || node.type === "url");
    }
    if (!node.isWellFormed() || node.includes("\0")) throw badRequest("text must be encoded in UTF-8");
    characters += [...node].length;
    if (!isOpaque && !message.skip_entity_detection) mentions.push(...findMentions(node, []));
    return node;
  }

  /** A block, a list item or a table row. */
  function readBlock(node: Payload, depth: number): string {
    count += 1;
    if (Array.isArray(node)) return node.map(({ text = "" }) => readWords(text, depth)).join("\t");
    const children: Payload[] | undefined = node.blocks ?? node.items ?? node.cells;
    if (children) return children.map((child) => readBlock(child, depth + 1)).join("\n");
    return readWords(
      node.text ?? node.expression ?? "",
      depth,
      !["paragraph", "heading"].includes(node.type),
    );
  }

  const shown = message.blocks.map((node: Payload) => readBlock(node, 1)).join("\n");
  if (shown.trim() === "") throw badRequest("rich message must be non-empty");
  if (count > 500) throw badRequest("RICH_MESSAGE_BLOCKS_TOO_MANY");
  if (characters > 32_768) throw badRequest("RICH_MESSAGE_TEXT_TOO_LONG");
  return { text: shown, entities: [], mentions, blocks: message.blocks };
}
