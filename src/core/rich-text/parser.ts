import createMarkdownIt, { type MarkdownIt, type StateBlock, type StateCore, type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

/** A quote is one level and a list two. The parser drops what lies past its own limit, which is higher. */
const MAX_BLOCK_LEVEL = 20;

export const BARE_URL = /https?:\/\/[\w.~:/?#@!$&'*+,;=%-]+/g;
const LINKABLE = /^(?:https?:\/\/|mailto:)/i;
/** `2*3`, `x**2`, `(a)*(b)`, `3~~5`, `__init__.py` and `__len__()`. */
const NOT_EMPHASIS = /(?<=[a-z\d)])(?:\*\*?|~~)[a-z\d(]|__[a-z]+__(?:\(|\.[a-z])/iy;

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

/** Keeps the delimiters of arithmetic, identifiers and bare URLs, which CommonMark would take as emphasis. */
function literalDelimiters(parser: MarkdownIt): void {
  parser.inline.State = class extends parser.inline.State {
    #inUrl: Uint8Array | undefined;

    override scanDelims(start: number, canSplitWord: boolean) {
      const run = super.scanDelims(start, canSplitWord);
      NOT_EMPHASIS.lastIndex = start;
      if (run.can_open && (NOT_EMPHASIS.test(this.src) || this.#isInUrl(start))) run.can_open = false;
      return run;
    }

    #isInUrl(position: number): boolean {
      if (!this.#inUrl) {
        this.#inUrl = new Uint8Array(this.src.length);
        for (const url of this.src.matchAll(BARE_URL))
          this.#inUrl.fill(1, url.index, url.index + url[0].length);
      }
      return this.#inUrl[position] === 1;
    }
  };
}

/** The parser drops cells past the header's count, as an unescaped `|` makes. They join the last cell. */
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
      const rest = typed.split(/(?<!\\)\|/).slice(cells.length - 1);
      const last = cells.at(-1);
      if (last && rest.length > 1) last.content = rest.join("|").trim();
    }
  }
}

function createParser(): MarkdownIt {
  // With `html` off and no autolinks, whatever is in angle brackets shows as typed.
  const parser = createMarkdownIt({ html: false, maxNesting: MAX_BLOCK_LEVEL + 4 })
    .disable(["autolink", "strip_references"])
    .use(cjkFriendly)
    .use(literalDelimiters);
  parser.block.ruler.before("table", "too_deep", tooDeep);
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
