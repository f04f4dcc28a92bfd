import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";

// What models write without meaning it as Markdown. CommonMark would take characters out of each.

const BARE_URL = /https?:\/\/[\w.~:/?#@!$&'*+,;=%-]+/g;
/** `2*3`, `x**2`, `(a)*(b)`, `3~~5`, `*.ts`, `dir\_file` and `__init__`. */
const CANNOT_OPEN = /(?<=[a-zA-Z\d)])(?:\*\*?|~~)[a-zA-Z\d(]|\*\.[a-z]|(?<=\\)_|__[a-z]+(?:_[a-z]+){0,3}__/y;
const CANNOT_CLOSE = /(?<=\d)\*\d/y;

/** `\(…\)`, `\[…\]`, `$$…$$` and `$…$`. None can pass its own opening mark, so the search is linear. */
const FORMULA =
  /\\\((?:[^\\`]|\\[^()`])+\\\)|\\\[(?:[^\\`]|\\[^[\]`])+\\\]|\$\$[^$`]+\$\$|\$[^\s$`][^$`\n]*(?<=\S)\$(?!\w)/y;
const ESCAPE = /\\[!-/:-@[-`{-~]/g;
const CODE_OR_ESCAPE = /^(~{3,}).*?^\1|(`+)(?!`).*?(?<!`)\2(?!`)|\$|\\[!-/:-@[-`{-~]/gms;
/** What tells a formula from prices, and from brackets that were only escaped. */
const TEX = /[\\^_{=]/;
const IN_WINDOWS_PATH = /\\(?<=\b[A-Z]:\\\w[\w.\\-]{0,200}\\)/y;
const DISPLAY_MARKS = new Map([
  ["$$", "$$"],
  ["\\[", "\\]"],
]);

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

function formulaOrPathAt(src: string, pos: number): string | undefined {
  if (src[pos] !== "\\" && src[pos] !== "$") return undefined;
  const formula = matchAt(FORMULA, src, pos);
  const isFormula = formula && TEX.test(src[pos] === "$" ? formula : formula.replace(ESCAPE, ""));
  return isFormula ? formula : matchAt(IN_WINDOWS_PATH, src, pos);
}

/** For a reader of the Markdown itself: without the backslashes that escape a sign. Code, formulas and paths keep theirs. */
export function withoutEscapes(markdown: string): string {
  let typedUntil = 0;
  return markdown.replace(CODE_OR_ESCAPE, (found: string, _fence, _ticks, at: number) => {
    if (at >= typedUntil) typedUntil = at + (formulaOrPathAt(markdown, at)?.length ?? 0);
    return at >= typedUntil && found.startsWith("\\") ? found.slice(1) : found;
  });
}

function formulaOrPath(state: StateInline, silent: boolean): boolean {
  const { src, pos } = state;
  const typed = formulaOrPathAt(src, pos);
  if (!typed || pos + typed.length > state.posMax) return false;
  if (!silent) state.pending += typed;
  state.pos += typed.length;
  return true;
}

/** A formula between marks on lines of their own becomes a code block, so that a leading `+` is no bullet. */
function displayFormula(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string => state.src.slice(state.bMarks[line], state.eMarks[line]).trim();
  const opening = lineAt(first);
  const closing = DISPLAY_MARKS.get(opening);
  if (!closing) return false;
  let last = first + 1;
  while (last < end && ![closing, opening, ""].includes(lineAt(last))) last += 1;
  if (last === end || last === first + 1 || lineAt(last) !== closing) return false;
  if (silent) return true;
  const token = state.push("fence", "code", 0);
  token.info = "latex";
  token.content = state.getLines(first + 1, last, state.sCount[first] ?? 0, false);
  state.line = last + 1;
  return true;
}

/** A markdown-it plugin that keeps arithmetic, identifiers, globs, URLs, paths and formulas as typed. */
export function literals(parser: MarkdownIt): void {
  parser.block.ruler.after("fence", "display_formula", displayFormula, { alt: ["paragraph"] });
  parser.inline.ruler.before("escape", "formula_or_path", formulaOrPath);
  parser.inline.State = class extends parser.inline.State {
    #inUrl: Uint8Array | undefined;

    override scanDelims(start: number, canSplitWord: boolean) {
      const run = super.scanDelims(start, canSplitWord);
      if (run.can_open && (matchAt(CANNOT_OPEN, this.src, start) || this.#isInUrl(start)))
        run.can_open = false;
      if (run.can_close && matchAt(CANNOT_CLOSE, this.src, start)) run.can_close = false;
      return run;
    }

    #isInUrl(position: number): boolean {
      if (!this.#inUrl) {
        this.#inUrl = new Uint8Array(this.src.length);
        for (const url of this.src.matchAll(BARE_URL)) {
          this.#inUrl.fill(1, url.index, url.index + url[0].length);
        }
      }
      return this.#inUrl[position] === 1;
    }
  };
}
