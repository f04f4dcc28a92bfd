import type { RichText, Span } from "nahida-sdk";
import type { Outgoing } from "./protocol.ts";

/** `<@10001>` and `<face:14>`. Nothing else that the model writes is more than text. */
const MARK = /<@([1-9]\d{4,9})>|<face:(\d{1,3})>/g;
const MAX_MENTIONS = 5;

export const PROMPT_HINTS = {
  private: "QQ shows no formatting. <face:14> shows the QQ face with that id.",
  group:
    "QQ shows no formatting. <face:14> shows the QQ face with that id. " +
    "<@10001> notifies the member with that QQ number: write it only when they need to be called.",
};

export function textSegment(text: string): Outgoing {
  return { type: "text", data: { text } };
}

function isCode({ style }: Span): boolean {
  return style === "code" || style === "codeBlock";
}

/** By position, the marks that carry over what a style means. Bold, italic and code need none. */
function insertionsFor({ text, spans }: RichText): Map<number, string> {
  const insertions = new Map<number, string>();
  const open = (at: number, mark: string) => insertions.set(at, (insertions.get(at) ?? "") + mark);
  const close = (at: number, mark: string) => insertions.set(at, mark + (insertions.get(at) ?? ""));
  for (const span of spans) {
    const { start, end } = span;
    if (span.style === "link") {
      const address = span.url.replace(/^mailto:/i, "");
      if (text.slice(start, end) !== address) close(end, ` (${address})`);
    } else if (span.style === "strike") {
      open(start, "~~");
      close(end, "~~");
    } else if (span.style === "quote") {
      open(start, "> ");
      for (const { index } of text.slice(start, end - 1).matchAll(/\n/g)) open(start + index + 1, "> ");
    }
  }
  return insertions;
}

/** What a mark stands for, and how it reads where that cannot be sent. */
function readMark([typed, number, face]: RegExpExecArray): { segment?: Outgoing; plain: string } {
  if (face !== undefined) return { segment: { type: "face", data: { face_id: face } }, plain: "[表情]" };
  const id = Number(number);
  // A number that overflows 32 bits could come out as 0, which means everyone.
  if (id <= 10_000 || id >= 2 ** 32) return { plain: typed };
  return { segment: { type: "mention", data: { user_id: id } }, plain: `@${id}` };
}

/** A reply's text as segments, with only the kinds of mark that are `allowed` made real. */
export function segmentsOf(rich: RichText, allowed: ("mention" | "face")[]): Outgoing[] {
  const { text } = rich;
  const insertions = [...insertionsFor(rich)].sort(([a], [b]) => b - a);
  const code = rich.spans.filter(isCode);
  const segments: Outgoing[] = [];
  let words = "";
  let position = 0;
  let mentions = 0;

  const copyTo = (end: number): void => {
    for (let next = insertions.at(-1); next && next[0] <= end; next = insertions.at(-1)) {
      words += text.slice(position, next[0]) + next[1];
      position = Math.max(position, next[0]);
      insertions.pop();
    }
    words += text.slice(position, end);
    position = end;
  };
  for (const match of text.matchAll(MARK)) {
    const end = match.index + match[0].length;
    if (code.some((span) => span.start < end && match.index < span.end)) continue;
    copyTo(match.index);
    position = end;
    const { segment, plain } = readMark(match);
    const isReal = allowed.some((type) => type === segment?.type);
    if (segment && isReal && (segment.type === "face" || mentions++ < MAX_MENTIONS)) {
      segments.push(...(words ? [textSegment(words)] : []), segment);
      words = "";
    } else {
      words += plain;
    }
  }
  copyTo(text.length);
  return words ? [...segments, textSegment(words)] : segments;
}
