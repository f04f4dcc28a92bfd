import type { ModelResponse, ToolCall, Usage } from "nahida-sdk";
import { lateFailure } from "./failure.ts";
import { splitAtClosingTag, ThinkTags } from "./think-tags.ts";

/** How much of one response is kept: text, reasoning, tool calls and signatures together. */
const MAX_RESPONSE_CHARS = 400_000;

/** Charged for each call or block, so that a flood of empty ones meets the limit too. */
const ENTRY_CHARS = 100;

/** A response while it arrives. Every protocol writes into one of these. */
export class Draft {
  text = "";
  reasoning = "";
  readonly toolCalls: ToolCall[] = [];
  /** Set once the provider has said that the answer is complete. */
  finish: ModelResponse["finish"] | undefined;
  usage: Usage | undefined;
  /** Whether something was dropped for being over the limit. */
  full = false;
  #room = MAX_RESPONSE_CHARS;
  #refused = false;
  #explanation = "";
  readonly #tags: ThinkTags;

  constructor(onText: (delta: string) => void) {
    this.#tags = new ThinkTags(
      (text) => {
        this.text += text;
        onText(text);
      },
      (reasoning) => {
        this.reasoning += reasoning;
      },
    );
  }

  /** Counts a piece against the limit, and returns as much of it as fits. */
  keep(piece: string): string {
    if (piece.length <= this.#room) {
      this.#room -= piece.length;
      return piece;
    }
    const kept = piece.slice(0, this.#room).toWellFormed();
    this.#room = 0;
    this.full = true;
    return kept;
  }

  /** Counts a new call or block against the limit, and says whether it fits. */
  admit(chars = 0): boolean {
    this.#room -= ENTRY_CHARS + chars;
    if (this.#room < 0) {
      this.#room = 0;
      this.full = true;
    }
    return !this.full;
  }

  addText(piece: string): void {
    this.#tags.push(this.keep(piece));
  }

  addReasoning(piece: string): void {
    this.reasoning += this.keep(piece);
  }

  /** The call is returned for its arguments to be added to. Some servers give no id. */
  addCall(id: string | null | undefined, name: string): ToolCall {
    const call = { id: id || `call_${crypto.randomUUID().slice(-12)}`, name, arguments: "" };
    if (this.admit(call.id.length + name.length)) this.toolCalls.push(call);
    return call;
  }

  refuse(explanation = ""): void {
    this.#refused = true;
    this.#explanation += this.keep(explanation);
  }

  /** Takes the provider's reason for stopping. One that we do not know counts as a normal end. */
  stop(reason: string): void {
    const overflowed = reason === "model_context_window_exceeded";
    if (overflowed && !this.text) throw lateFailure(reason);
    this.finish = reason === "length" || overflowed ? "length" : "stop";
  }

  toResponse(readNative: () => unknown): ModelResponse {
    this.#tags.end();
    const native = this.full || this.#refused ? undefined : readNative();
    const finish = this.#refused ? "refusal" : this.full ? "length" : (this.finish ?? "stop");
    // A tool without parameters is called with no arguments at all; one that was cut off must not look so.
    if (finish === "stop") for (const call of this.toolCalls) call.arguments ||= "{}";
    const { text, reasoning } = (!this.reasoning && !native && splitAtClosingTag(this.text)) || this;
    return {
      // Half a surrogate pair in the history is a 400 from most providers.
      text: (this.#explanation || text).toWellFormed(),
      toolCalls: this.#refused ? [] : this.toolCalls,
      finish,
      ...(reasoning && { reasoning: reasoning.toWellFormed() }),
      ...(native !== undefined && { native }),
      ...(this.usage && { usage: this.usage }),
    };
  }
}
