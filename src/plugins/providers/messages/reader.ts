import type { ToolCall } from "nahida-sdk";
import * as z from "zod";
import type { Reader } from "../body.ts";
import type { Draft } from "../draft.ts";
import { lateFailure } from "../failure.ts";
import { baseResponse, count, expect, text, unexpected } from "../fields.ts";
import { answered } from "../layout.ts";
import type { MessagesNative, Slot, Thinking } from "./native.ts";

const WireUsage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens_details: z.object({ thinking_tokens: count }).nullish(),
});

const Content = z.object({
  type: z.string(),
  text,
  thinking: text,
  signature: text,
  data: text.catch(undefined),
  id: text,
  name: text,
  input: z.unknown().optional(),
});

const Stop = z.object({ stop_reason: text, stop_details: z.object({ explanation: text }).nullish() });
const Delta = Stop.extend({ text, thinking: text, signature: text, partial_json: text });

const Common = z.object({
  usage: WireUsage.nullish(),
  error: z.unknown().optional(),
  base_resp: baseResponse,
});

const Message = Common.extend({ ...Stop.shape, content: z.array(Content).nullish() });

const Event = Common.extend({
  type: text,
  index: z.number().nullish(),
  message: z.object({ usage: WireUsage.nullish() }).nullish().catch(undefined),
  content_block: Content.nullish(),
  delta: Delta.nullish(),
});

export class MessagesReader implements Reader {
  readonly #draft: Draft;
  readonly #slots: Slot[] = [];
  readonly #thinking = new Map<number, Thinking>();
  /** `streamed`: deltas have replaced the input that the block began with. */
  readonly #calls = new Map<number, { call: ToolCall; streamed: boolean }>();

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  event(data: string): boolean {
    if (data.startsWith("[DONE]")) return false;
    const event = expect(Event, data);
    if (event.type === "error") throw lateFailure(data);
    this.#readCommon(event);
    const index = event.index ?? 0;
    if (event.type === "message_start") this.#readUsage(event.message?.usage);
    else if (event.type === "content_block_start" && event.content_block)
      this.#start(index, event.content_block);
    else if (event.type === "content_block_delta" && event.delta) this.#extend(index, event.delta);
    else if (event.type === "message_delta" && event.delta) this.#readStop(event.delta);
    return event.type === "message_stop";
  }

  whole(body: unknown): void {
    const message = expect(Message, body);
    this.#readCommon(message);
    if (!message.content) throw unexpected(body);
    for (const [index, content] of message.content.entries()) this.#start(index, content);
    this.#readStop(message);
  }

  native(): MessagesNative | undefined {
    const slots = answered(this.#slots);
    if (!slots.some((slot) => slot.type === "reasoning")) return undefined;
    return { chars: this.#draft.reasoning.length, slots };
  }

  #readCommon({ error, base_resp: minimax, usage }: z.infer<typeof Common>): void {
    if (error) throw lateFailure(error);
    if (minimax?.status_code) throw lateFailure(minimax);
    this.#readUsage(usage);
  }

  /** Figures are running totals, and a later event may leave any of them out. */
  #readUsage(usage: z.infer<typeof WireUsage> | null | undefined): void {
    if (!usage) return;
    const before = this.#draft.usage ?? { input: 0, output: 0, cached: 0, cacheWrite: 0, reasoning: 0 };
    const cached = usage.cache_read_input_tokens || before.cached;
    const cacheWrite = usage.cache_creation_input_tokens || before.cacheWrite;
    const input =
      (usage.input_tokens || before.input - before.cached - before.cacheWrite) + cached + cacheWrite;
    const output = usage.output_tokens || before.output;
    const reasoning = usage.output_tokens_details?.thinking_tokens || before.reasoning;
    if (input + output > 0) this.#draft.usage = { input, output, cached, cacheWrite, reasoning };
  }

  #start(index: number, content: z.infer<typeof Content>): void {
    const draft = this.#draft;
    if (!draft.admit()) return;
    if (content.type === "text") {
      this.#slots.push({ type: "text", from: draft.text.length });
      draft.addText(content.text ?? "");
    } else if (content.type === "thinking") {
      if (draft.reasoning && !draft.reasoning.endsWith("\n\n")) draft.addReasoning("\n\n");
      const from = draft.reasoning.length;
      const slot: Thinking = { type: "reasoning", from, to: from, signature: "" };
      this.#slots.push(slot);
      this.#thinking.set(index, slot);
      this.#extend(index, content);
    } else if (content.type === "redacted_thinking") {
      this.#slots.push({ type: "reasoning", redacted: draft.keep(content.data ?? "") });
    } else if (content.type === "tool_use") {
      const call = draft.addCall(content.id, content.name ?? "");
      const input = JSON.stringify(content.input ?? {});
      if (input !== "{}") call.arguments = draft.keep(input);
      this.#slots.push({ type: "call" });
      this.#calls.set(index, { call, streamed: false });
    }
  }

  #extend(index: number, delta: z.infer<typeof Delta>): void {
    const draft = this.#draft;
    if (delta.text) draft.addText(delta.text);
    if (delta.thinking) draft.addReasoning(delta.thinking);
    const thinking = this.#thinking.get(index);
    if (thinking && delta.thinking) thinking.to = draft.reasoning.length;
    if (thinking && delta.signature) thinking.signature += draft.keep(delta.signature);
    const open = this.#calls.get(index);
    if (open && delta.partial_json) {
      open.call.arguments = (open.streamed ? open.call.arguments : "") + draft.keep(delta.partial_json);
      open.streamed = true;
    }
  }

  #readStop({ stop_reason: reason, stop_details: details }: z.infer<typeof Stop>): void {
    const draft = this.#draft;
    if (!reason) return;
    if (reason === "refusal") draft.refuse(details?.explanation ?? "");
    draft.stop(reason === "max_tokens" ? "length" : reason);
  }
}
