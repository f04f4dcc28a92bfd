import type { PartLimits, RichText, Span, SpanStyle } from "nahida-sdk";
import { isBlank } from "./builder.ts";
import { addressLength, chooseCut } from "./cut.ts";

/**
 * How many spans a part must allow before a style is kept. No two styles of one rank overlap, so the spans
 * at any one character always fit.
 */
const RANK: Record<SpanStyle["style"], number> = {
  link: 1,
  code: 1,
  codeBlock: 1,
  quote: 2,
  bold: 3,
  italic: 4,
  strike: 5,
};

/** The white space that a cut replaces. A line keeps its indent, and a combining mark its space. */
const GAP = /\s*\n|[ \t\u3000]*(?![\p{M}\u200d])/uy;

/** How much of the text fits in a part, and the spans that start in that much. */
function measure(spans: Iterable<Span>, limits: PartLimits): { room: number; spans: Span[] } {
  const taken: Span[] = [];
  let room = limits.length;
  for (const span of spans) {
    if (span.start >= room) break;
    if (taken.length >= limits.spans || room - addressLength(span) <= Math.max(span.start, 0)) {
      room = span.start;
      break;
    }
    room -= addressLength(span);
    taken.push(span);
  }
  return { room: Math.max(room, 1), spans: taken };
}

function clip(text: string, spans: Span[]): RichText {
  const clipped = spans.map((span) => ({
    ...span,
    start: Math.max(span.start, 0),
    end: Math.min(span.end, text.length),
  }));
  return { text, spans: clipped.filter((span) => span.start < span.end) };
}

/** Splits what `renderMarkdown` made into parts. A span that is cut carries on in the next part. */
export function splitRichText({ text, spans: all }: RichText, limits: PartLimits): RichText[] {
  if (all.length === 0 && text.length <= limits.length) return [{ text, spans: [] }];

  const spans = all.filter((span) => RANK[span.style] <= limits.spans);
  const parts: RichText[] = [];
  let start = 0;
  /** The spans that began before `start` and go on, and the index of the first that has not begun. */
  let carried: Span[] = [];
  let next = 0;

  function* ahead(): Generator<Span> {
    const shift = (span: Span): Span => ({ ...span, start: span.start - start, end: span.end - start });
    yield* carried.map(shift);
    for (let index = next, span = spans[index]; span; span = spans[++index]) yield shift(span);
  }

  while (start < text.length) {
    const fitting = measure(ahead(), limits);
    const rest = text.slice(start, start + fitting.room + limits.length + 2);
    const cut =
      rest.length <= fitting.room ? rest.length : chooseCut(rest, fitting.spans, fitting.room, limits.length);
    // White space in code is text. Only the line break at the cut goes.
    const inCode = fitting.spans.some(
      (span) => (span.style === "codeBlock" || span.style === "code") && span.start < cut && cut < span.end,
    );
    const shown = inCode ? rest.slice(0, cut) : rest.slice(0, cut).trimEnd();
    if (!isBlank(shown)) parts.push(clip(shown, fitting.spans));

    start += cut;
    GAP.lastIndex = start;
    if (inCode) start += text[start] === "\n" ? 1 : 0;
    else if (GAP.test(text)) start = GAP.lastIndex;
    for (let span = spans[next]; span && span.start < start; span = spans[++next]) carried.push(span);
    carried = carried.filter((span) => span.end > start);
  }
  return parts;
}
