import type { InputRichBlock, InputRichBlockListItem, RichBlockTableCell, RichText } from "grammy/types";
import createMarkdownIt, { type MarkdownIt, type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { canLink } from "../html.ts";

// Telegram is given blocks and never Markdown or HTML, so it has nothing of the model's to parse.

const MAX_BLOCKS = 500;
const MAX_LEVELS = 16;
const MAX_COLUMNS = 20;

const EMPHASIS: Record<string, "bold" | "italic" | "strikethrough"> = {
  strong: "bold",
  em: "italic",
  s: "strikethrough",
};
const HEADINGS: Record<string, 1 | 2 | 3 | 4 | 5 | 6> = { h1: 1, h2: 2, h3: 3, h4: 4, h5: 5, h6: 6 };
const FORMULA = /^(?:\$\$([^$]+)\$\$|\\\[\n([\s\S]+)\n\\\])$/;
const TASK = /^\[([ xX])\] +/;
const LANGUAGE = /^[\w+#.-]{1,32}$/;

interface Node {
  token: Token;
  children: Node[];
}

function createParser(): MarkdownIt {
  const parser = createMarkdownIt({ html: false, linkify: true })
    .disable(["autolink", "lheading", "reference"])
    .use(cjkFriendly);
  // As in an ordinary message, a quote ends at the first line without `>`.
  parser.block.ruler.after(
    "blockquote",
    "unquoted",
    (state, _line, _end, silent) => silent && state.parentType === "blockquote",
    {
      alt: ["blockquote"],
    },
  );
  parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  parser.normalizeLink = (address) => address;
  parser.normalizeLinkText = (address) => address;
  return parser;
}

let parser: MarkdownIt | undefined;

/** Emphasis can nest without end, so whatever is far past the limit is left flat. */
function treeOf(tokens: Token[]): Node[] {
  const root: Node[] = [];
  const open = [root];
  for (const token of tokens) {
    if (token.nesting === -1) {
      open.pop();
      continue;
    }
    const node: Node = { token, children: treeOf(token.children ?? []) };
    (open[Math.min(open.length - 1, 2 * MAX_LEVELS)] ?? root).push(node);
    if (token.nesting === 1) open.push(node.children);
  }
  return root;
}

/** Turns parsed Markdown into blocks, and keeps count of what Telegram limits. */
class Writer {
  readonly kept: string[] = [];
  readonly addresses: string[] = [];
  blocks = 0;
  levels = 0;
  columns = 0;

  #keep(text: string): string {
    this.kept.push(text);
    return text;
  }

  #inline(nodes: Node[], level: number, isLabel = false): RichText[] {
    // One more, for any code in it.
    this.levels = Math.max(this.levels, level + 1);
    return nodes.flatMap((node): RichText | RichText[] => {
      const { token, children } = node;
      const emphasis = EMPHASIS[token.tag];
      if (emphasis) return { type: emphasis, text: this.#inline(children, level + 1, isLabel) };
      if (token.type === "inline") return this.#inline(children, level);
      if (token.tag === "code") return { type: "code", text: this.#keep(token.content) };
      if (token.tag === "a" || token.tag === "img") return this.#link(node, level, isLabel);
      return token.tag === "br" ? "\n" : this.#keep(token.content) || [];
    });
  }

  /** An image is a link too, since Telegram would fetch it. */
  #link({ token, children }: Node, level: number, isLabel: boolean): RichText[] {
    const url = String(token.attrGet("href") ?? token.attrGet("src"));
    const isBare = token.markup === "linkify";
    if (!isBare) this.addresses.push(url);
    const label = this.#inline(children, level + 1, true);
    if (canLink(url) && !isLabel) return [{ type: "url", url, text: label.length > 0 ? label : url }];
    return isBare ? label : [...label, ` (${url})`];
  }

  #item({ token, children }: Node, value: number | undefined, level: number): InputRichBlockListItem {
    this.blocks += 1;
    this.#keep(token.info);
    const first = children[0]?.children[0]?.children[0]?.token;
    const task = first?.type === "text" ? TASK.exec(first.content) : null;
    if (first && task) first.content = first.content.slice(this.#keep(task[0]).length);
    return {
      blocks: this.write(children, level + 1),
      ...(task && { has_checkbox: true, is_checked: task[1] !== " " || undefined }),
      ...(value !== undefined && { type: "1", value }),
    };
  }

  #row({ children }: Node, level: number): RichBlockTableCell[] {
    this.blocks += 1;
    this.columns = Math.max(this.columns, children.length);
    return children.map(({ token, children }) => ({
      text: this.#inline(children, level),
      is_header: token.tag === "th" || undefined,
      align:
        (["center", "right"] as const).find((side) => token.attrGet("style") === `text-align:${side}`) ??
        "left",
      valign: "top",
    }));
  }

  #code({ info, content }: Token): InputRichBlock {
    const language = LANGUAGE.test(info.trim()) ? this.#keep(info.trim()) : undefined;
    const text = this.#keep(content.trimEnd());
    return language === "math" && text
      ? { type: "mathematical_expression", expression: text }
      : { type: "pre", text, language };
  }

  #block({ token, children }: Node, level: number): InputRichBlock {
    const size = HEADINGS[token.tag];
    if (size) return { type: "heading", size, text: this.#inline(children, level) };
    switch (token.tag) {
      case "blockquote":
        return { type: "blockquote", blocks: this.write(children, level + 1) };
      case "ul":
      case "ol": {
        // Numbers stay as typed, except that `1.` `1.` `1.` counts up.
        const counts = new Set(children.map((item) => item.token.info)).size === 1;
        const numberOf = ({ token: { info } }: Node, index: number) =>
          info ? Number(info) + (counts ? index : 0) : undefined;
        return {
          type: "list",
          items: children.map((item, index) => this.#item(item, numberOf(item, index), level + 1)),
        };
      }
      case "table": {
        const rows = children.flatMap((section) => section.children);
        return { type: "table", is_bordered: true, cells: rows.map((row) => this.#row(row, level + 1)) };
      }
      case "code":
        return this.#code(token);
      case "hr":
        return { type: "divider" };
      default: {
        const [, dollars, brackets] = FORMULA.exec(children[0]?.token.content ?? "") ?? [];
        const expression = (dollars ?? brackets)?.trim();
        if (expression) return { type: "mathematical_expression", expression: this.#keep(expression) };
        return { type: "paragraph", text: this.#inline(children, level) };
      }
    }
  }

  write(nodes: Node[], level: number): InputRichBlock[] {
    this.blocks += nodes.length;
    this.levels = Math.max(this.levels, level);
    return nodes.map((node) => this.#block(node, level));
  }
}

interface Rendered {
  blocks: InputRichBlock[];
  /** All the text that went into them, apart from the addresses behind links. */
  kept: string;
  addresses: string;
}

/** The blocks for some Markdown, or nothing if they would pass a limit. */
export function toBlocks(markdown: string): Rendered | undefined {
  parser ??= createParser();
  const writer = new Writer();
  const blocks = writer.write(treeOf(parser.parse(markdown.toWellFormed(), {})), 1);
  const fits = writer.blocks <= MAX_BLOCKS && writer.levels <= MAX_LEVELS && writer.columns <= MAX_COLUMNS;
  return fits ? { blocks, kept: writer.kept.join(""), addresses: writer.addresses.join("") } : undefined;
}
