import createMarkdownIt, { type MarkdownIt, type StateBlock, type StateCore, type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { literals } from "./literals.ts";

/** A quote is one level and a list two. The parser drops what lies past its own limit, which is higher. */
const MAX_BLOCK_LEVEL = 20;

const LINKABLE = /^(?:https?:\/\/|mailto:)/i;
const CELL_BORDER = /(?<!\\)\|/;
const CODE = /`[^`]+`/g;

export function isLinkable(address: string): boolean {
  return LINKABLE.test(address) && URL.canParse(address);
}

function tooDeep(state: StateBlock, line: number): boolean {
  if (state.level < MAX_BLOCK_LEVEL) return false;
  state.push("paragraph_open", "p", 1).hidden = true;
  const inline = state.push("inline", "", 0);
  inline.content = state.getLines(line, line + 1, state.blkIndent, false).trim();
  inline.children = [];
  state.push("paragraph_close", "p", -1);
  state.line = line + 1;
  return true;
}

/**
 * Ends a quote at the first line without `>`. In a chat that line is the answer to the quote, and the
 * parser's search for such lines takes quadratic time.
 */
function endOfQuote(state: StateBlock, _line: number, _end: number, silent: boolean): boolean {
  return silent && state.parentType === "blockquote";
}

/**
 * The parser drops cells past the header's count, as an unescaped `|` makes. Such a row is split again,
 * with its code kept whole, and what is still over joins the last cell.
 */
function keepExtraCells({ tokens, src }: StateCore): void {
  let lines: string[] | undefined;
  let line = 0;
  let cells: Token[] = [];
  for (const token of tokens) {
    if (token.type === "tr_open") {
      line = token.map?.[0] ?? 0;
      cells = [];
    } else if (token.type === "inline") {
      cells.push(token);
    } else if (token.type === "tr_close" && cells.length > 0) {
      lines ??= src.split("\n");
      const typed = (lines[line] ?? "").trimEnd().replace(/^[\s>]*\|?|(?<!\\)\|$/g, "");
      if (typed.split(CELL_BORDER).length <= cells.length) continue;
      const contents = typed.replace(CODE, (code) => code.replace(/\\?\|/g, "\\|")).split(CELL_BORDER);
      for (const [column, cell] of cells.entries()) {
        const own = contents.slice(column, column === cells.length - 1 ? undefined : column + 1);
        cell.content = own.join("|").replaceAll("\\|", "|").trim();
      }
    }
  }
}

function createParser(): MarkdownIt {
  // With `html` off and no autolinks, whatever is in angle brackets shows as typed.
  // Models write `---` under a line as a rule, not to make the whole paragraph a heading.
  const parser = createMarkdownIt({ html: false, maxNesting: MAX_BLOCK_LEVEL + 4 })
    .disable(["autolink", "lheading", "strip_references"])
    .use(cjkFriendly)
    .use(literals);
  parser.block.ruler.before("table", "too_deep", tooDeep);
  parser.block.ruler.after("blockquote", "end_of_quote", endOfQuote, { alt: ["blockquote"] });
  parser.core.ruler.after("block", "extra_cells", keepExtraCells);
  // Every link is parsed. Those that may not become a span show their address as typed.
  const encode = parser.normalizeLink.bind(parser);
  parser.normalizeLink = (address) => (LINKABLE.test(address) ? encode(address) : address);
  parser.validateLink = () => true;
  return parser;
}

let parser: MarkdownIt | undefined;

export function parseMarkdown(markdown: string): Token[] {
  parser ??= createParser();
  return parser.parse(markdown, {});
}
