const OPENING_TAGS = ["<think>", "<thinking>", "<thought>"];

/**
 * Some chat templates write the opening tag themselves, so that only the closing one arrives. That shows too
 * late for streaming. It counts only on a line of its own, with no opening tag or code fence before it.
 */
export function splitAtClosingTag(whole: string): { reasoning: string; text: string } | undefined {
  const tag = "\n</think>\n";
  const end = whole.indexOf(tag);
  if (end < 0) return undefined;
  const reasoning = whole.slice(0, end);
  if (/<think>|```|~~~/.test(reasoning)) return undefined;
  return { reasoning, text: whole.slice(end + tag.length).trimStart() };
}

/**
 * Separates reasoning that a model writes inline from its answer, piece by piece. A tag counts only before
 * the answer has begun, so an answer that talks about `<think>` is left alone.
 */
export class ThinkTags {
  readonly #onText: (text: string) => void;
  readonly #onReasoning: (text: string) => void;
  #state: "before" | "inside" | "answer" = "before";
  #closingTag = "";
  /** White space before the answer. It belongs to the answer unless there are tags. */
  #indent = "";
  /** What may turn out to be the start of a tag. */
  #held = "";

  constructor(onText: (text: string) => void, onReasoning: (text: string) => void) {
    this.#onText = onText;
    this.#onReasoning = onReasoning;
  }

  push(piece: string): void {
    let rest = this.#held + piece;
    this.#held = "";
    while (rest && this.#state !== "answer") {
      rest = this.#state === "before" ? this.#readBefore(rest) : this.#readInside(rest);
    }
    if (rest) this.#onText(rest);
  }

  end(): void {
    if (!this.#held) return;
    if (this.#state === "inside") this.#onReasoning(this.#held);
    else this.#onText(this.#indent + this.#held);
    this.#held = "";
  }

  #readBefore(text: string): string {
    const start = text.trimStart();
    if (!this.#closingTag) this.#indent += text.slice(0, text.length - start.length);
    const tag = OPENING_TAGS.find((opening) => start.startsWith(opening));
    if (tag) {
      this.#state = "inside";
      this.#closingTag = `</${tag.slice(1)}`;
      this.#indent = "";
      return start.slice(tag.length);
    }
    if (OPENING_TAGS.some((opening) => opening.startsWith(start))) {
      this.#held = start;
      return "";
    }
    this.#state = "answer";
    return this.#indent + start;
  }

  #readInside(text: string): string {
    const end = text.indexOf(this.#closingTag);
    if (end >= 0) {
      this.#onReasoning(text.slice(0, end));
      this.#state = "before";
      return text.slice(end + this.#closingTag.length);
    }
    const sure = Math.max(0, text.length - this.#closingTag.length + 1);
    this.#onReasoning(text.slice(0, sure));
    this.#held = text.slice(sure);
    return "";
  }
}
