import { distance } from "fastest-levenshtein";

const MAX_LENGTH = 100;

function swapsTwoLetters(a: string, b: string): boolean {
  return distance(a, b) === 2 && [...a].sort().join("") === [...b].sort().join("");
}

/** The candidate that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, candidates: string[]): string | undefined {
  if (word.length > MAX_LENGTH) return undefined;
  const fold = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  const typed = fold(word);
  let best: { candidate: string; slips: number } | undefined;
  for (const candidate of candidates) {
    const slips = swapsTwoLetters(typed, fold(candidate)) ? 1 : distance(typed, fold(candidate));
    if (slips <= (typed.length < 5 ? 1 : 2) && slips < (best?.slips ?? Infinity)) best = { candidate, slips };
  }
  return best?.candidate;
}

/** A sentence to add to an error, with the space before it. Empty if no candidate is close. */
export function suggestion(word: string, candidates: string[]): string {
  const meant = nearest(word, candidates);
  return meant ? ` Did you mean ${meant}?` : "";
}
