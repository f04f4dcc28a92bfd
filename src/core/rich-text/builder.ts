import type { RichText, Span, SpanStyle } from "nahida-sdk";

const VISIBLE = /[^\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]/u;
/** A deeper indent leaves no room on a phone, and would be repeated on every line. */
const MAX_INDENT = 24;

/** Whether the text shows nothing. Platforms refuse zero-width characters as they do spaces. */
export function isBlank(text: string): boolean {
  return !VISIBLE.test(text);
}

/**
 * Collects text and its spans in the form that chat platforms can show: no style inside itself, and code
 * inside nothing but a quote. Line breaks and spans wait for text, so neither is ever left dangling.
 */
export class RichTextBuilder {
  #text = "";
  readonly #spans: Span[] = [];
  readonly #styles: SpanStyle[] = [];
  /** For each `open` not yet closed, whether it added to `#styles`. */
  readonly #opened: boolean[] = [];
  /** The spans that the last text was in, which grow if the next has the same styles. */
  readonly #growing: { style: SpanStyle; span: Span }[] = [];
  readonly #indents: string[] = [];
  #breaks = 0;
  #afterMarker = false;

  has(name: SpanStyle["style"]): boolean {
    return this.#styles.some(({ style }) => style === name);
  }

  open(style: SpanStyle): void {
    const applies = !this.has(style.style) && !(style.style === "code" && this.has("link"));
    this.#opened.push(applies);
    if (applies) this.#styles.push(style);
  }

  close(): void {
    if (this.#opened.pop()) this.#styles.pop();
  }

  /** Puts `prefix` before each following line, until `outdent`. */
  indent(prefix: string): void {
    this.#indents.push(prefix);
  }

  outdent(): void {
    this.#indents.pop();
    this.#afterMarker = false;
  }

  /** The next text starts a line (1), or a paragraph (2). */
  breakLine(count: 1 | 2): void {
    this.#breaks = Math.max(this.#breaks, count);
  }

  /** Writes a list item's marker and indents. The item's first text stays on the marker's line. */
  startItem(marker: string): void {
    this.write(marker);
    this.indent(" ".repeat(marker.length + 1));
    this.#afterMarker = true;
  }

  write(text: string): void {
    if (text === "") return;
    this.#text += this.#takeGap();
    const start = this.#text.length;
    this.#text += text;
    const end = this.#text.length;

    const styles = this.has("code")
      ? this.#styles.filter(({ style }) => style === "quote" || style === "code")
      : this.#styles;
    for (const [depth, style] of styles.entries()) {
      const growing = this.#growing[depth];
      if (growing?.style === style) {
        growing.span.end = end;
        continue;
      }
      const span = { ...style, start, end };
      this.#spans.push(span);
      this.#growing.splice(depth, Number.POSITIVE_INFINITY, { style, span });
    }
    this.#growing.length = styles.length;
  }

  writeStyled(text: string, style: SpanStyle): void {
    this.open(style);
    this.write(text);
    this.close();
  }

  build(): RichText {
    return { text: this.#text, spans: this.#spans };
  }

  #takeGap(): string {
    const breaks = this.#breaks;
    const afterMarker = this.#afterMarker;
    this.#breaks = 0;
    this.#afterMarker = false;
    if (afterMarker) return this.has("codeBlock") ? "\n" : " ";
    if (breaks === 0) return "";
    const indent = this.has("codeBlock") ? "" : this.#indents.join("").slice(0, MAX_INDENT);
    return this.#text === "" ? indent : "\n".repeat(breaks) + indent;
  }
}
