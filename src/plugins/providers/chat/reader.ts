import type { ToolCall, Usage } from "nahida-sdk";
import * as z from "zod";
import type { Reader } from "../body.ts";
import type { Draft } from "../draft.ts";
import { excerpt, failure, lateFailure } from "../failure.ts";
import { baseResponse, count, expect, text, unexpected } from "../fields.ts";
import type { ChatPreset } from "../preset.ts";
import { type ChatNative, Detail, packDetails } from "./native.ts";

/** Finish reasons that stand for a fault at the server. */
const BROKEN_OFF = /^(error|network_error|aborted?|insufficient_system_resource)$|MALFORMED_FUNCTION_CALL/;

const WireUsage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_cache_hit_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});

const CallPiece = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
  extra_content: z.object({ google: z.object({ thought_signature: text }).nullish() }).nullish(),
});

const Delta = z.object({
  content: z.union([z.string(), z.array(z.object({ text }))]).nullish(),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(Detail).nullish(),
  tool_calls: z.array(CallPiece).nullish(),
});

const Choice = z.object({
  delta: Delta.nullish(),
  message: Delta.nullish(),
  finish_reason: text,
  error: z.unknown().optional(),
});

const Chunk = z.object({
  choices: z.array(Choice).nullish(),
  /** The text of the older Workers AI models, which send a token of digits as a number. */
  response: z.union([z.string(), z.number()]).nullish().catch(undefined),
  usage: WireUsage.nullish(),
  error: z.unknown().optional(),
  x_groq: z.object({ usage: WireUsage.nullish(), error: z.unknown().optional() }).nullish(),
  base_resp: baseResponse,
});

function toUsage(usage: z.infer<typeof WireUsage>): Usage | undefined {
  const input = usage.prompt_tokens ?? 0;
  const completion = usage.completion_tokens ?? 0;
  // Gemini bills thinking as output but counts it only in the total.
  const output = Math.max(completion, (usage.total_tokens ?? 0) - input);
  if (input + output === 0) return undefined;
  return {
    input,
    output,
    cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    cacheWrite: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    reasoning: usage.completion_tokens_details?.reasoning_tokens ?? output - completion,
  };
}

export class ChatReader implements Reader {
  readonly #draft: Draft;
  readonly #preset: ChatPreset;
  readonly #calls = new Map<number, ToolCall>();
  readonly #signatures = new Map<ToolCall, string>();
  readonly #details: Detail[] = [];
  #sawChoice = false;
  #sawReasoningContent = false;

  constructor(draft: Draft, preset: ChatPreset) {
    this.#draft = draft;
    this.#preset = preset;
  }

  event(data: string): boolean {
    if (data.startsWith("[DONE]")) {
      if (!this.#sawChoice) throw failure("unavailable", "The provider's stream held no answer.");
      return true;
    }
    this.#readChunk(expect(Chunk, data));
    return false;
  }

  whole(body: unknown): void {
    this.#readChunk(expect(Chunk, body));
    if (!this.#sawChoice) throw unexpected(body);
  }

  native(): ChatNative | undefined {
    const { toolCalls, reasoning } = this.#draft;
    const native: ChatNative = this.#details.length > 0 ? packDetails(this.#details, reasoning) : {};
    if (this.#sawReasoningContent && this.#preset.reasoningContent === "detect") native.echo = true;
    if (this.#signatures.size > 0)
      native.signatures = toolCalls.map((call) => this.#signatures.get(call) ?? null);
    return Object.keys(native).length > 0 ? native : undefined;
  }

  #readChunk(chunk: z.infer<typeof Chunk>): void {
    const choice = chunk.choices?.[0];
    const error = chunk.error || choice?.error || chunk.x_groq?.error;
    if (error) throw lateFailure(error);
    if (chunk.base_resp?.status_code) throw lateFailure(chunk.base_resp);

    const usage = chunk.usage ?? chunk.x_groq?.usage;
    if (usage) this.#draft.usage = toUsage(usage) ?? this.#draft.usage;
    if (!choice) {
      const piece = String(chunk.response ?? "");
      if (!piece) return;
      this.#sawChoice = true;
      this.#draft.addText(piece);
      return;
    }
    this.#sawChoice = true;
    // A closing chunk may repeat the whole message after the deltas.
    const delta = choice.delta ?? (this.#draft.text || this.#calls.size > 0 ? undefined : choice.message);
    if (delta) this.#readDelta(delta);
    if (choice.finish_reason) this.#readFinish(choice.finish_reason);
  }

  #readDelta(delta: z.infer<typeof Delta>): void {
    const draft = this.#draft;
    const { content, reasoning_details: details } = delta;
    // Servers that fill several of these fields put the same words in each.
    const reasoning =
      delta.reasoning_content ||
      delta.reasoning ||
      details?.map((detail) => detail.text ?? detail.summary ?? "").join("");
    if (reasoning) draft.addReasoning(reasoning);
    if (delta.reasoning_content) this.#sawReasoningContent = true;
    for (const detail of details ?? []) this.#readDetail(detail);

    if (content)
      draft.addText(typeof content === "string" ? content : content.map((part) => part.text).join(""));
    if (delta.refusal) draft.refuse(delta.refusal);
    for (const piece of delta.tool_calls ?? []) this.#readCall(piece);
  }

  /** Text and summaries arrive in fragments; an encrypted detail is whole. */
  #readDetail(piece: Detail): void {
    const last = this.#details.at(-1);
    if (!last || last.type !== piece.type || last.index !== piece.index || "data" in piece) {
      if (this.#draft.admit(JSON.stringify(piece).length)) this.#details.push(piece);
      return;
    }
    for (const [key, value] of Object.entries(piece)) {
      if (!value || (key !== "text" && key !== "summary" && last[key] === value)) continue;
      if (key === "text" || key === "summary")
        last[key] = (last[key] ?? "") + this.#draft.keep(String(value));
      else if (this.#draft.admit(JSON.stringify(value).length)) last[key] = value;
    }
  }

  #readCall(piece: z.infer<typeof CallPiece>): void {
    const draft = this.#draft;
    const name = piece.function?.name;
    const index = piece.index ?? -1;
    let call = this.#calls.get(index);
    // Gemini gives no index and some servers always give 0: there, a name with a new id starts a call.
    if (!call || (name && call.name && (piece.id ? piece.id !== call.id : index < 0))) {
      call = draft.addCall(piece.id, "");
      this.#calls.set(index, call);
    }
    if (name) call.name ||= draft.keep(name);
    const input = piece.function?.arguments;
    if (input) call.arguments += draft.keep(typeof input === "string" ? input : JSON.stringify(input));
    const signature = piece.extra_content?.google?.thought_signature;
    if (signature) this.#signatures.set(call, draft.keep(signature));
  }

  #readFinish(reason: string): void {
    const draft = this.#draft;
    if (BROKEN_OFF.test(reason)) {
      throw failure("unavailable", `The provider broke off its answer: ${excerpt(reason)}`);
    }
    if (/^(content_filter|sensitive)/.test(reason)) draft.refuse();
    draft.stop(reason);
  }
}
