import type { ChatEvent } from "./routes/chat.ts";

/**
 * Turns drafts and replies into text that only grows, for a reader who can take nothing back. Each method returns
 * what to add. A reply that does not go on from its draft, as after a change of model, follows it whole.
 */
export class GrowingText {
  #draft = "";
  /** How much of the draft has been given out. */
  #given = "";
  /** The reply that the last draft became. */
  #finished = "";
  /** What came in the middle of a draft. */
  #held: string[] = [];
  #isEmpty = true;
  readonly #show: (markdown: string) => string;

  /** `show` rewrites a reply that comes whole, with no draft. */
  constructor(show = (markdown: string): string => markdown) {
    this.#show = show;
  }

  take(event: ChatEvent): string {
    if (event.type === "draft") return this.#drafted(this.#draft.slice(0, event.keep) + event.text);
    if (event.type !== "item" || event.item.type !== "reply") return "";
    const reply = event.item.markdown.trim();
    if (this.#given === "" || !reply.startsWith(this.#given)) return this.add(this.#show(reply));
    this.#finished = reply;
    return reply.slice(this.#given.length) + this.end();
  }

  /** A paragraph of its own. */
  add(text: string): string {
    this.#held.push(text);
    return this.#given === "" ? this.end() : "";
  }

  end(): string {
    this.#given = "";
    return this.#held
      .splice(0)
      .map((text) => this.#paragraph(text))
      .join("");
  }

  #paragraph(text: string): string {
    const gap = this.#isEmpty ? "" : "\n\n";
    this.#isEmpty = false;
    return gap + text;
  }

  #drafted(draft: string): string {
    const given = this.#given;
    this.#draft = draft;
    if (draft === "") {
      this.#finished = "";
      return this.end();
    }
    if (!draft.startsWith(given) || this.#finished.startsWith(draft)) return "";
    this.#given = draft;
    return given === "" ? this.#paragraph(draft) : draft.slice(given.length);
  }
}
