/**
 * Tokens for one UTF-16 unit, on the high side of current tokenizers. Four Latin letters make a token, digits
 * and punctuation merge far less, and a Chinese character often takes more than one.
 */
function weight(unit: number): number {
  if (unit >= 0x2e80) return 1.25;
  const isLetter = (unit | 0x20) >= 0x61 && (unit | 0x20) <= 0x7a;
  return isLetter || unit === 0x20 ? 0.25 : 0.625;
}

export function estimateTokens(text: string): number {
  let tokens = 0;
  for (let at = 0; at < text.length; at++) tokens += weight(text.charCodeAt(at));
  return Math.ceil(tokens);
}

/** How many units fit in `tokens`, counted from the start of `text` or from its end. */
export function unitsWithin(text: string, tokens: number, side: "start" | "end" = "start"): number {
  let left = tokens;
  for (let count = 0; count < text.length; count++) {
    left -= weight(text.charCodeAt(side === "start" ? count : text.length - 1 - count));
    if (left < 0) return count;
  }
  return text.length;
}

const GAP = "\n[…]\n";

/** Leaves out the middle of a text that is longer than `tokens`. */
export function clipTokens(text: string, tokens: number): string {
  if (unitsWithin(text, tokens) === text.length) return text;
  const room = Math.max(0, tokens - estimateTokens(GAP));
  const start = text.slice(0, unitsWithin(text, room * 0.7));
  const end = text.slice(text.length - unitsWithin(text, room * 0.3, "end"));
  return `${start}${GAP}${end}`.toWellFormed();
}
