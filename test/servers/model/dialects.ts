import type { Failure } from "./types.ts";

/** One provider's rules. They are written from its documentation, and share nothing with the presets. */
export interface Dialect {
  protocol: "chat";
  /** The path of the base URL. */
  base: string;
  /** Top-level fields beyond the protocol's common ones. */
  fields: string[];
  /** The efforts that a model accepts. */
  efforts(model: string): string[];
  textOnly?: RegExp;
  overflow: Failure;
  badKey?: Failure;
  /** Chat: the field that reasoning arrives in. */
  reasoningIn?: "reasoning_content" | "reasoning" | "tags";
  /** Chat: reasoning fields that an assistant message may carry. */
  messageFields?: string[];
  /** Chat: `reasoning_content` must be on every assistant message of a request with tools. */
  demandsReasoning?: true;
  /** Chat: the finish reason of a refusal. Without one, it comes in the `refusal` field. */
  refusalReason?: string;
  /** Chat: `tool_choice` can only be `auto`. */
  autoOnly?: true;
  flavour?: "deepseek" | "gemini" | "groq" | "openrouter" | "workers-ai";
}

export const DIALECTS = {
  "openai-compatible": {
    protocol: "chat",
    base: "/v1",
    fields: ["max_tokens", "stream_options", "reasoning_effort"],
    efforts: () => ["none", "low", "medium", "high"],
    overflow: {
      status: 400,
      code: "context_length_exceeded",
      message: "This model's maximum context length is {limit} tokens. However, you requested {used} tokens.",
    },
    reasoningIn: "reasoning_content",
    messageFields: ["reasoning_content"],
  },
} satisfies Record<string, Dialect>;

export type DialectId = keyof typeof DIALECTS;
