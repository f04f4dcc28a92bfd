import type { Token } from "markdown-it";
import type { RichText } from "nahida-sdk";
import { isBlank, RichTextBuilder } from "./builder.ts";
import { writeInline } from "./inline.ts";
import { parseMarkdown } from "./parser.ts";
import { writeTable } from "./table.ts";

const LANGUAGE = /^[\w+#.-]{1,32}$/;
const TASK = /^\[([ xX])\] +/;

interface List {
  /** The number that every item so far was typed with, if they all have the same. */
  repeated?: string;
  items: number;
}

function writeCode(out: RichTextBuilder, token: Token): void {
  const info = token.info.trim();
  const [word = ""] = info.split(/[\s:]/, 1);
  const language = LANGUAGE.test(word) ? word : undefined;
  const code = token.content.trimEnd();
  // Anything but a language after the fence, such as a file name, is text that the reader should see.
  const caption = language && !isBlank(code) ? info.slice(language.length + 1).trim() : info;
  if (caption) {
    out.write(caption);
    out.breakLine(1);
  }
  out.writeStyled(code, language ? { style: "codeBlock", language } : { style: "codeBlock" });
}

/** Takes a leading `[ ]` or `[x]` off a list item's first paragraph, and returns its symbol. */
function takeCheckbox(inline: Token | undefined): string | undefined {
  const first = inline?.children?.[0];
  const task = first && TASK.test(inline.content) ? TASK.exec(first.content) : null;
  if (!first || !task) return undefined;
  first.content = first.content.slice(task[0].length);
  return task[1] === " " ? "☐" : "☑";
}

function markerOf(item: Token, list: List, checkbox: string | undefined): string {
  if (item.info === "") return checkbox ?? "•";
  // Numbers stay as typed, except that `1.` `1.` `1.` counts up.
  if (list.items === 0) list.repeated = item.info;
  else if (item.info !== list.repeated) list.repeated = undefined;
  const number = list.items > 0 && list.repeated ? Number(list.repeated) + list.items : item.info;
  list.items += 1;
  return checkbox ? `${number}${item.markup} ${checkbox}` : `${number}${item.markup}`;
}

/** The labels of the definitions, `[label]: address`, that links refer to. */
function usedLabels(tokens: Token[]): Set<unknown> {
  return new Set(tokens.flatMap((token) => token.children ?? []).map((child) => child.meta?.label));
}

/** Renders a whole Markdown document. An address over `longestUrl` shows as text. */
export function renderMarkdown(markdown: string, longestUrl: number): RichText {
  const tokens = parseMarkdown(markdown);
  const out = new RichTextBuilder();
  const lists: List[] = [];
  let tableStart: number | undefined;
  let definitions: { used: Set<unknown>; lastShown?: number } | undefined;
  let lines: string[] | undefined;
  const linesOf = ({ map }: Token): string[] => {
    lines ??= markdown.split(/\r\n?|\n/);
    return map ? lines.slice(...map) : [];
  };
  const startBlock = (): void => out.breakLine(lists.length > 0 ? 1 : 2);

  for (const [index, token] of tokens.entries()) {
    if (tableStart !== undefined && token.type !== "table_close") continue;
    switch (token.type) {
      case "paragraph_open":
        // The paragraphs of a tight list are hidden.
        out.breakLine(token.hidden ? 1 : 2);
        break;
      case "inline":
        writeInline(out, token.children ?? [], longestUrl);
        break;
      case "heading_open":
        startBlock();
        out.open({ style: "bold" });
        break;
      case "heading_close":
        out.close();
        break;
      case "blockquote_open":
        startBlock();
        out.indent(out.has("quote") ? "> " : "");
        out.open({ style: "quote" });
        break;
      case "blockquote_close":
        out.close();
        out.outdent();
        break;
      case "bullet_list_open":
      case "ordered_list_open": {
        // Bullets two spaces under `1.` are meant as its children, though CommonMark asks for three.
        const isChild =
          tokens[index - 1]?.type === "ordered_list_close" && /^ +[-*+]/.test(linesOf(token)[0] ?? "");
        if (isChild) out.breakLine(1);
        else startBlock();
        out.indent(isChild ? "   " : "");
        lists.push({ items: 0 });
        break;
      }
      case "bullet_list_close":
      case "ordered_list_close":
        lists.pop();
        out.outdent();
        break;
      case "list_item_open": {
        const list = lists.at(-1);
        const paragraph = tokens[index + 1]?.type === "paragraph_open" ? tokens[index + 1] : undefined;
        out.breakLine(paragraph && !paragraph.hidden ? 2 : 1);
        if (list) out.startItem(markerOf(token, list, paragraph && takeCheckbox(tokens[index + 2])));
        break;
      }
      case "list_item_close":
        out.outdent();
        break;
      case "fence":
      case "code_block":
        startBlock();
        writeCode(out, token);
        break;
      case "hr":
        startBlock();
        out.write("———");
        break;
      case "table_open":
        tableStart = index;
        break;
      case "table_close":
        startBlock();
        writeTable(out, tokens.slice(tableStart, index), longestUrl);
        tableStart = undefined;
        break;
      case "reference_definition":
        // One that no link uses, such as an entry in a list of sources, shows as typed.
        definitions ??= { used: usedLabels(tokens) };
        if (definitions.used.delete(token.meta?.label)) break;
        if (definitions.lastShown !== index - 1) startBlock();
        definitions.lastShown = index;
        for (const [row, line] of linesOf(token).entries()) {
          out.breakLine(1);
          out.write(line.slice(row === 0 ? line.indexOf("[") : 0).trim());
        }
        break;
    }
  }
  return out.build();
}
