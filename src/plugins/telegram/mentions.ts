import type { RichText, Span } from "nahida-sdk";

// In a group, Telegram notifies the owner of any `@name` outside code and URLs, even of `@Override`.

const URL_OR_MENTION = /\b(?:https?:\/\/|www\.)[!#-;=?-~]+|(?<!\w)@\w{4,}(?:[/-]\w+)*/g;
/** It reads the same and is as long, so the part still fits. */
const FULL_WIDTH_AT = "＠";
/** Telegram ignores entities past this many. */
const MAX_ENTITIES = 100;

/** Sets each mention as code, which copies as typed. Where code cannot go, its `@` is replaced. */
export function muteRichText({ text, spans }: RichText): RichText {
  const all = [...spans];
  const muted = text.replace(URL_OR_MENTION, (found: string, start: number) => {
    if (!found.startsWith("@")) return found;
    const end = start + found.length;
    const around = spans.filter((span) => span.start < end && start < span.end);
    const isCode = (span: Span): boolean => span.style === "code" || span.style === "codeBlock";
    if (around.some((span) => isCode(span) && span.start <= start)) return found;
    const takesCode = around.every(
      (span) => span.style === "quote" && span.start <= start && end <= span.end,
    );
    if (!takesCode || all.length >= MAX_ENTITIES) return found.replace("@", FULL_WIDTH_AT);
    all.push({ style: "code", start, end });
    return found;
  });
  // The sort is stable, so a quote stays ahead of the code that starts it.
  return { text: muted, spans: all.sort((a, b) => a.start - b.start) };
}

export function mutePlainText(text: string): string {
  return text.replace(URL_OR_MENTION, (found) => found.replace(/^@/, FULL_WIDTH_AT));
}
