import * as z from "zod";
import type { Reader } from "../body.ts";
import type { Draft } from "../draft.ts";
import { lateFailure } from "../failure.ts";
import { count, expect, text, unexpected } from "../fields.ts";
import { answered } from "../layout.ts";
import type { Slot } from "./native.ts";

const Parts = z.array(z.object({ text, refusal: text })).nullish();

const Item = z.object({
  type: z.string(),
  id: text,
  phase: z.enum(["commentary", "final_answer"]).optional().catch(undefined),
  content: Parts,
  summary: Parts,
  encrypted_content: text,
  call_id: text,
  name: text,
  arguments: text,
});
type Item = z.infer<typeof Item>;

const Outcome = z.object({
  status: text,
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: text }).nullish(),
  output: z.array(Item).nullish(),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
      output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
    })
    .nullish(),
});

const Event = z.object({
  type: text,
  delta: text.catch(undefined),
  item: Item.nullish(),
  response: Outcome.nullish(),
  error: z.unknown().optional(),
});

const joined = (parts: z.infer<typeof Parts>, separator = "") =>
  parts?.map((part) => part.text).join(separator);

/** Text is passed on from its deltas. All else is taken from finished items, since earlier copies are partial. */
export class ResponsesReader implements Reader {
  readonly #draft: Draft;
  readonly #slots: Slot[] = [];
  #itemsRead = 0;
  /** Where the message that is now arriving began in the text. */
  #textFrom: number | undefined;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  event(data: string): boolean {
    if (data.startsWith("[DONE]")) return false;
    const event = expect(Event, data);
    if (event.type === "error" || event.error) throw lateFailure(data);
    switch (event.type) {
      case "response.output_text.delta":
        this.#addText(event.delta ?? "");
        return false;
      case "response.output_item.done":
        if (event.item) this.#readItem(event.item);
        return false;
      case "response.failed":
        throw lateFailure(event.response?.error ?? "The response failed.");
      case "response.completed":
      case "response.incomplete":
        this.#readOutcome(event.response ?? {});
        return true;
      default:
        return false;
    }
  }

  whole(body: unknown): void {
    const outcome = expect(Outcome, body);
    if (!outcome.output && !outcome.error) throw unexpected(body);
    this.#readOutcome(outcome);
  }

  native(): Slot[] | undefined {
    const slots = answered(this.#slots);
    if (slots.some((slot) => slot.type === "reasoning")) return slots;
    // Ids only tie items to their reasoning.
    const phased = slots.some((slot) => slot.type === "text" && slot.phase);
    return phased
      ? slots.map((slot) => (slot.type === "reasoning" ? slot : { ...slot, id: undefined }))
      : undefined;
  }

  #addText(piece: string): void {
    const draft = this.#draft;
    if (!piece) return;
    if (this.#textFrom === undefined) {
      if (draft.text) draft.addText("\n\n");
      this.#textFrom = draft.text.length;
    }
    draft.addText(piece);
  }

  #readItem(item: Item): void {
    const draft = this.#draft;
    const id = item.id ?? undefined;
    this.#itemsRead++;
    if (!draft.admit((id?.length ?? 0) + (item.encrypted_content?.length ?? 0))) return;
    if (item.type === "message") {
      if (this.#textFrom === undefined) this.#addText(joined(item.content) ?? "");
      for (const { refusal } of item.content ?? []) if (refusal) draft.refuse(refusal);
      if (this.#textFrom !== undefined)
        this.#slots.push({ type: "text", from: this.#textFrom, id, phase: item.phase });
      this.#textFrom = undefined;
    } else if (item.type === "function_call") {
      draft.addCall(item.call_id, item.name ?? "").arguments = draft.keep(item.arguments ?? "");
      this.#slots.push({ type: "call", id });
    } else if (item.type === "reasoning") {
      const clear = joined(item.content);
      const words = clear || joined(item.summary, "\n\n");
      const first = !draft.reasoning;
      if (words) draft.addReasoning(first ? words : `\n\n${words}`);
      const encrypted = item.encrypted_content || undefined;
      if (id && (encrypted || (clear && first))) this.#slots.push({ type: "reasoning", id, encrypted });
    }
  }

  #readOutcome({
    status,
    error,
    incomplete_details: incomplete,
    output,
    usage,
  }: z.infer<typeof Outcome>): void {
    const draft = this.#draft;
    if (error || status === "failed" || status === "cancelled") throw lateFailure(error ?? status);
    for (const item of output?.slice(this.#itemsRead) ?? []) this.#readItem(item);
    if (incomplete?.reason === "content_filter") draft.refuse();
    draft.stop(status === "incomplete" ? "length" : "stop");
    if (!usage?.input_tokens && !usage?.output_tokens) return;
    draft.usage = {
      input: usage.input_tokens ?? 0,
      output: usage.output_tokens ?? 0,
      cached: usage.input_tokens_details?.cached_tokens ?? 0,
      cacheWrite: usage.input_tokens_details?.cache_write_tokens ?? 0,
      reasoning: usage.output_tokens_details?.reasoning_tokens ?? 0,
    };
  }
}
