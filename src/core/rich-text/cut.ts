import type { Span } from "nahida-sdk";

/** What a link adds to a part as plain text, where its address follows it in brackets. */
export function addressLength(span: Span): number {
  return span.style === "link" ? span.url.length + " ()".length : 0;
}

/** A bare URL as a reader sees it: up to a space or a CJK punctuation mark. */
const URL_IN_TEXT = /https?:\/\/[^\s<>\u3000-\u303f\uff00-\uff65]+/gi;
const WORD_END = /[ \t\n\u3000]|(?<=[，、；：。！？])/g;
/** Best first. Each matches where a part would end. */
const BOUNDARIES = [
  /\n\n/g,
  /\n/g,
  /(?<=[.!?]["')”’]?) |(?<=[。！？][”’」』）]?)(?![”’」』）。！？])/g,
  WORD_END,
];

let graphemes: Intl.Segmenter | undefined;

/** The start of the grapheme at `index`, or of the code point if that grapheme starts the text. */
function characterStart(text: string, index: number): number {
  if (text.charCodeAt(index - 1) < 0x300 && text.charCodeAt(index) < 0x300) return index;
  graphemes ??= new Intl.Segmenter();
  const start = graphemes.segment(text.slice(0, index + 2)).containing(index)?.index;
  if (start) return start;
  const splitsPair = (text.codePointAt(index - 1) ?? 0) > 0xffff;
  if (!splitsPair) return index;
  return index > 1 ? index - 1 : 2;
}

/**
 * Chooses where a part ends: after its first character, and at `room` at the latest.
 *
 * @param text What is left to send, reaching at least `length` past `room` if there is that much.
 * @param spans Those that start before `room`, with offsets into `text`. They may overhang it.
 * @param length The most that a part holds. What is longer has to be cut anyway.
 */
export function chooseCut(text: string, spans: Span[], room: number, length: number): number {
  const urls = Array.from(text.matchAll(URL_IN_TEXT), (url) => ({
    start: url.index,
    end: url.index + url[0].length,
  }));
  const keptWhole = [
    ...urls.filter((url) => url.end - url.start <= length),
    ...spans.filter(
      (span) =>
        (span.style === "link" || span.style === "code" || span.style === "codeBlock") &&
        span.end - span.start + addressLength(span) <= length,
    ),
  ];
  const whole = new Uint8Array(text.length + 1);
  for (const { start, end } of keptWhole) {
    if (start > 0 || end <= room) whole.fill(1, Math.max(start + 1, 0), end);
  }

  let latest = room;
  while (latest > 1 && whole[latest]) latest -= 1;
  const reachable = text.slice(0, latest + 2);
  const lastFree = (pattern: RegExp, from: number): number | undefined =>
    Array.from(reachable.matchAll(pattern), ({ index }) => index).findLast(
      (index) => index >= from && index <= latest && !whole[index],
    );

  // A better kind of boundary is worth up to half of the part.
  for (const boundary of BOUNDARIES) {
    const cut = lastFree(boundary, Math.ceil(latest / 2));
    if (cut) return characterStart(text, cut);
  }
  const wordStart = lastFree(WORD_END, 1);
  const wordEnd = latest + `${text.slice(latest)} `.search(WORD_END);
  const movesWhole = wordStart !== undefined && wordEnd - wordStart <= length + 1;
  return characterStart(text, movesWhole ? wordStart : latest);
}
