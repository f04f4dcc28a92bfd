import { eastAsianWidth } from "get-east-asian-width";
import type { Token } from "markdown-it";
import { isBlank, RichTextBuilder } from "./builder.ts";
import { writeInline } from "./inline.ts";

/** Columns of monospace text. A wider grid wraps on a phone, and is then harder to read than a list. */
const MAX_GRID_WIDTH = 48;
/** A heading is repeated in every record, so it must be short. */
const MAX_LABEL_LENGTH = 40;
const SEPARATOR = " | ";
/** The only way to break a line in a cell. Anywhere else it shows as typed. */
const LINE_BREAK = / ?<br ?\/?> ?/gi;
const EMOJI = /\p{RGI_Emoji}/gv;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Default_Ignorable_Code_Point}]/gu;

interface Cell {
  tokens: Token[];
  text: string;
  /** Links and strike-through carry meaning that a code block would lose. */
  needsSpans: boolean;
  alignRight: boolean;
}

function readRows(tokens: Token[], longestUrl: number): Cell[][] {
  const rows: Cell[][] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.type === "tr_open") rows.push([]);
    if (token.type !== "inline") continue;
    for (const child of token.children ?? []) {
      if (child.type === "text") child.content = child.content.replace(LINE_BREAK, "\n");
    }
    const out = new RichTextBuilder();
    writeInline(out, token.children ?? [], longestUrl);
    const { text, spans } = out.build();
    rows.at(-1)?.push({
      tokens: token.children ?? [],
      text,
      needsSpans: spans.some(({ style }) => style === "link" || style === "strike"),
      alignRight: tokens[index - 1]?.attrGet("style") === "text-align:right",
    });
  }
  return rows;
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of text.replace(EMOJI, "  ").replace(ZERO_WIDTH, "")) {
    width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

function gridOf(rows: Cell[][]): string | undefined {
  const widths: number[] = [];
  for (const row of rows) {
    if (row.some((cell) => cell.needsSpans || cell.text.includes("\n"))) return undefined;
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 1, widthOf(cell.text));
  }
  if (widths.reduce((sum, width) => sum + SEPARATOR.length + width) > MAX_GRID_WIDTH) return undefined;

  const pad = (cell: Cell, column: number): string => {
    const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell.text));
    return cell.alignRight ? padding + cell.text : cell.text + padding;
  };
  const lines = rows.map((row) => row.map(pad).join(SEPARATOR).trimEnd());
  return lines.toSpliced(1, 0, widths.map((width) => "-".repeat(width)).join("-+-")).join("\n");
}

/** A paragraph for each row, and in it a `Heading: value` line for each cell. The first is bold. */
function writeRecords(out: RichTextBuilder, head: Cell[], body: Cell[][], longestUrl: number): void {
  for (const row of body) {
    out.breakLine(2);
    for (const [column, cell] of row.entries()) {
      if (isBlank(cell.text)) continue;
      const label = head[column]?.text;
      out.breakLine(1);
      if (column === 0) out.open({ style: "bold" });
      if (label) out.write(`${label}: `);
      writeInline(out, cell.tokens, longestUrl);
      if (column === 0) out.close();
    }
  }
}

function writeLines(out: RichTextBuilder, rows: Cell[][], longestUrl: number): void {
  for (const row of rows) {
    out.breakLine(1);
    const used = row.slice(0, row.findLastIndex((cell) => cell.text !== "") + 1);
    for (const [column, cell] of used.entries()) {
      if (column > 0) out.write(SEPARATOR);
      writeInline(out, cell.tokens, longestUrl);
    }
  }
}

/** Writes a table as an aligned code block if that is narrow enough, and otherwise row by row. */
export function writeTable(out: RichTextBuilder, tokens: Token[], longestUrl: number): void {
  const rows = readRows(tokens, longestUrl);
  const [head = [], ...body] = rows;
  const isLabel = (cell: Cell, column: number): boolean =>
    !cell.needsSpans &&
    cell.text.length <= MAX_LABEL_LENGTH &&
    // A label shows only beside a value.
    body.some((row) => !isBlank(row[column]?.text ?? ""));

  const grid = gridOf(rows);
  if (grid !== undefined) out.writeStyled(grid, { style: "codeBlock" });
  else if (head.every(isLabel)) writeRecords(out, head, body, longestUrl);
  else writeLines(out, rows, longestUrl);
}
