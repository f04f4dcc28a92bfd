import type { Failure } from "./types.ts";

/** One provider's rules. They are written from its documentation, and share nothing with the presets. */
export interface Dialect {
  protocol: "chat" | "responses" | "messages";
  /** The path of the base URL. */
  base: string;
  /** Top-level fields beyond the protocol's common ones. */
  fields: string[];
  /** The efforts that a model accepts. */
  efforts(model: string): string[];
  textOnly?: RegExp;
  transcribes?: true;
  /** Where it has embeddings: the most inputs in a batch, and the most tokens in one. */
  embeds?: { inputs: number; tokens: number };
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
  /** Chat: whose quirks of shape the stream and the errors have. */
  flavour?: "deepseek" | "gemini" | "groq" | "openrouter" | "workers-ai";
  /** What goes before the protocol's path, where a base URL is given without it. */
  version?: string;
  /** Messages: the values of `thinking.type` that a model accepts. */
  thinking?(model: string): string[];
}

const THREE = ["low", "medium", "high"];
const FIVE = [...THREE, "xhigh", "max"];

const MAXIMUM_LENGTH: Failure = {
  status: 400,
  message: "This model's maximum context length is {limit} tokens. However, you requested {used} tokens.",
};

const EMBEDS = { inputs: 2048, tokens: 8192 };

const RESPONSES = {
  embeds: EMBEDS,
  protocol: "responses",
  base: "/v1",
  transcribes: true,
  overflow: {
    status: 400,
    code: "context_length_exceeded",
    message: "Your input exceeds the context window of this model.",
  },
} as const;

const budgetOnly = (model: string) => !model.startsWith("claude") || model.includes("-4-5");

const MESSAGES = {
  protocol: "messages",
  base: "",
  efforts: (model: string) => (budgetOnly(model) ? [] : FIVE),
  thinking: (model: string) => (budgetOnly(model) ? ["enabled", "disabled"] : ["adaptive"]),
  overflow: { status: 400, message: "prompt is too long: {used} tokens > {limit} maximum" },
} as const;

export const DIALECTS = {
  openai: {
    ...RESPONSES,
    fields: ["prompt_cache_key"],
    efforts: (model) => {
      if (model.startsWith("gpt-4")) return [];
      return /^gpt-(5\.6|6-sol|6-luna)/.test(model) ? ["none", ...FIVE] : FIVE;
    },
  },
  anthropic: { ...MESSAGES, fields: ["cache_control", "output_config"] },
  deepseek: {
    protocol: "chat",
    base: "",
    fields: ["max_tokens", "stream_options", "thinking", "reasoning_effort"],
    efforts: () => ["disabled", "low", "high", "max"],
    textOnly: /-pro/,
    overflow: MAXIMUM_LENGTH,
    reasoningIn: "reasoning_content",
    messageFields: ["reasoning_content"],
    demandsReasoning: true,
    refusalReason: "content_filter",
    flavour: "deepseek",
  },
  glm: {
    embeds: { inputs: 64, tokens: 3072 },
    protocol: "chat",
    base: "/api/paas/v4",
    fields: ["max_tokens", "thinking", "reasoning_effort"],
    efforts: () => ["low", "high", "max"],
    textOnly: /^glm-5\.3$/,
    overflow: { status: 400, code: "1261", message: "Prompt 超长" },
    reasoningIn: "reasoning_content",
    messageFields: ["reasoning_content"],
    refusalReason: "sensitive",
    autoOnly: true,
  },
  groq: {
    transcribes: true,
    protocol: "chat",
    base: "/openai/v1",
    fields: ["max_completion_tokens", "reasoning_effort"],
    efforts: (model) => (model.startsWith("qwen/") ? ["none", ...THREE] : THREE),
    textOnly: /gpt-oss/,
    overflow: { status: 400, message: "Please reduce the length of the messages or completion." },
    reasoningIn: "reasoning",
    flavour: "groq",
  },
  minimax: {
    protocol: "messages",
    base: "/anthropic",
    fields: [],
    efforts: () => [],
    thinking: (model) => (model === "MiniMax-M3" ? ["adaptive", "disabled"] : []),
    textOnly: /-M2/,
    overflow: { status: 400, message: "invalid params, context window exceeds limit (2013)" },
  },
  gemini: {
    embeds: { inputs: 100, tokens: 2048 },
    protocol: "chat",
    base: "/v1beta/openai",
    fields: ["max_tokens", "stream_options", "reasoning_effort"],
    efforts: () => THREE,
    overflow: {
      status: 400,
      code: "INVALID_ARGUMENT",
      message: "The input token count ({used}) exceeds the maximum number of tokens allowed ({limit}).",
    },
    badKey: {
      status: 400,
      code: "INVALID_ARGUMENT",
      message: "API key not valid. Please pass a valid API key.",
    },
    refusalReason: "content_filter: PROHIBITED_CONTENT",
    flavour: "gemini",
  },
  openrouter: {
    embeds: EMBEDS,
    protocol: "chat",
    base: "/api/v1",
    fields: ["max_tokens", "reasoning", "cache_control", "session_id"],
    efforts: (model) => [...(model.startsWith("anthropic/") ? [] : ["none"]), "minimal", ...THREE, "xhigh"],
    overflow: MAXIMUM_LENGTH,
    reasoningIn: "reasoning",
    messageFields: ["reasoning_details"],
    refusalReason: "content_filter",
    flavour: "openrouter",
  },
  ollama: {
    embeds: EMBEDS,
    protocol: "chat",
    base: "",
    version: "/v1",
    fields: ["max_tokens", "stream_options", "reasoning_effort"],
    efforts: (model) => (model.startsWith("gpt-oss") ? THREE : ["none", ...THREE]),
    textOnly: /gpt-oss/,
    overflow: { status: 400, message: "prompt too long; exceeded max context length by {used} tokens" },
    // As from a model whose template Ollama does not know to think.
    reasoningIn: "tags",
    autoOnly: true,
  },
  "workers-ai": {
    // The batch of qwen3-embedding, which is the smallest.
    embeds: { inputs: 32, tokens: 8192 },
    transcribes: true,
    protocol: "chat",
    base: "/v1",
    fields: ["max_tokens", "stream_options", "chat_template_kwargs"],
    efforts: () => [],
    textOnly: /glm-4\.7/,
    overflow: {
      status: 413,
      code: "5021",
      message: "The estimated number of tokens ({used}) exceeded this model context window limit ({limit}).",
    },
    reasoningIn: "reasoning",
    flavour: "workers-ai",
  },
  "openai-compatible": {
    embeds: EMBEDS,
    transcribes: true,
    protocol: "chat",
    base: "/v1",
    fields: ["max_tokens", "stream_options", "reasoning_effort"],
    efforts: () => ["none", ...THREE],
    overflow: { ...MAXIMUM_LENGTH, code: "context_length_exceeded" },
    reasoningIn: "reasoning_content",
    messageFields: ["reasoning_content"],
  },
  "responses-compatible": { ...RESPONSES, fields: [], efforts: () => ["none", ...THREE] },
  "anthropic-compatible": { ...MESSAGES, fields: ["output_config"] },
} satisfies Record<string, Dialect>;

export type DialectId = keyof typeof DIALECTS;
