import type { RichText, Span } from "nahida-sdk";

/** What goes before and after a span's text. */
type Wrap = [open: string, close: string];

const TAGS = { bold: "b", italic: "i", strike: "s", code: "code", quote: "blockquote" } as const;

function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function escapeAttribute(text: string): string {
  return escapeText(text).replaceAll('"', "&quot;");
}

function weave(
  { text, spans }: RichText,
  encode: (text: string) => string,
  wrap: (span: Span, outer: Span[]) => Wrap | undefined,
): string {
  const open: Span[] = [];
  const closers: string[] = [];
  let result = "";
  let position = 0;
  const copyTo = (end: number): void => {
    result += encode(text.slice(position, end));
    position = end;
  };
  const advanceTo = (end: number): void => {
    for (let span = open.at(-1); span && span.end <= end; span = open.at(-1)) {
      copyTo(span.end);
      open.pop();
      result += closers.pop();
    }
    copyTo(end);
  };
  for (const span of spans) {
    advanceTo(span.start);
    const wrapper = wrap(span, open);
    if (!wrapper) continue;
    result += wrapper[0];
    open.push(span);
    closers.push(wrapper[1]);
  }
  advanceTo(text.length);
  return result;
}

function addressAfter(span: Span, text: string): string {
  if (span.style !== "link") return "";
  const address = span.url.replace(/^mailto:/i, "");
  return text.slice(span.start, span.end) === address ? "" : ` (${address})`;
}

/** Telegram links only to web addresses with a dot in the host. Of any other it would keep just the label. */
export function canLink(url: string): boolean {
  return /^https?:\/\//i.test(url) && /\w\.\w/.test(URL.parse(url)?.hostname ?? "");
}

/** Code holds nothing and lies only in a quote; a quote lies in nothing; no style lies in itself. */
function canNest(inner: Span, outer: Span): boolean {
  if (outer.style === inner.style || outer.style === "code" || outer.style === "codeBlock") return false;
  if (inner.style === "code" || inner.style === "codeBlock") return outer.style === "quote";
  return inner.style !== "quote";
}

/** The text in Telegram's HTML. A span that Telegram would not allow where it lies is left unstyled. */
export function toHtml(rich: RichText): string {
  return weave(rich, escapeText, (span, outer) => {
    const allowed = outer.every((other) => canNest(span, other));
    if (span.style === "link") {
      if (allowed && canLink(span.url)) return [`<a href="${escapeAttribute(span.url)}">`, "</a>"];
      return ["", escapeText(addressAfter(span, rich.text))];
    }
    if (!allowed) return undefined;
    if (span.style !== "codeBlock") return [`<${TAGS[span.style]}>`, `</${TAGS[span.style]}>`];
    if (!span.language) return ["<pre>", "</pre>"];
    return [`<pre><code class="language-${escapeAttribute(span.language)}">`, "</code></pre>"];
  });
}

/** The same words with no styles, and each link's address after its label. */
export function toPlainText(rich: RichText): string {
  return weave(rich, String, (span) => ["", addressAfter(span, rich.text)]);
}
