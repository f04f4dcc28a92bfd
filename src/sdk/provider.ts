import type { Fetch } from "./context.ts";

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them. In a request they are always the JSON text of an object. */
  arguments: string;
}

export type ImageType = "image/jpeg" | "image/png" | "image/gif" | "image/webp";

export type UserContent = { type: "text"; text: string } | { type: "image"; mime: ImageType; base64: string };

export interface AssistantMessage {
  role: "assistant";
  text: string;
  toolCalls: ToolCall[];
  /** The readable reasoning behind this message, from whichever model wrote it. Absent if stripped. */
  reasoning?: string;
  /**
   * `ModelResponse.native`, unchanged. It is present only if this same provider and model wrote the
   * message, and nothing before the message has changed since.
   */
  native?: unknown;
}

/**
 * The neutral form of a conversation. The host guarantees that it starts with a user message and ends with
 * a user or tool message, that no message is empty, that no two user or two assistant messages are adjacent,
 * that call ids are unique and match `[A-Za-z0-9_-]{1,40}`, and that each call's result follows it, in order.
 */
export type ModelMessage =
  | { role: "user"; content: UserContent[] }
  | AssistantMessage
  | { role: "tool"; callId: string; text: string; isError: boolean };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  parameters: Record<string, unknown>;
}

export const REASONING_LEVELS = ["off", "on", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningLevel = (typeof REASONING_LEVELS)[number];

export interface ModelRequest {
  /** The provider's own id for the model. */
  model: string;
  system: string;
  messages: ModelMessage[];
  tools: ToolSpec[];
  toolChoice: "auto" | "none";
  maxOutputTokens: number;
  /** Unset leaves it to the provider. A provider sends the nearest thing that the model accepts. */
  reasoning?: ReasoningLevel;
  /** The same for every request of a session, and absent from one-off calls that are not worth caching. */
  cacheKey?: string;
}

/** Tokens. `input` includes `cached` and `cacheWrite`; `output` includes `reasoning`. */
export interface Usage {
  input: number;
  output: number;
  cached: number;
  cacheWrite: number;
  reasoning: number;
}

export interface ModelResponse {
  /** The answer, free of reasoning. For a refusal, the model's explanation if it gave one. */
  text: string;
  toolCalls: ToolCall[];
  reasoning?: string;
  /** JSON that the provider needs back with this message, such as signed thinking. */
  native?: unknown;
  /** `length`: cut at the output cap. Tool calls are run whatever the reason, unless it is `refusal`. */
  finish: "stop" | "length" | "refusal";
  /** Absent when the provider reported none; the host then estimates it. */
  usage?: Usage;
}

export const MODEL_TAGS = ["primary", "cheap", "vision", "memory", "embedding"] as const;
export type ModelTag = (typeof MODEL_TAGS)[number];

export interface ModelCapabilities {
  contextTokens: number;
  maxOutputTokens: number;
  tools: boolean;
  images: boolean;
}

/** What is known of a model. The host fills the gaps with conservative defaults. */
export interface ModelInfo extends Partial<ModelCapabilities> {
  tags?: ModelTag[];
}

/** The part of the Workers AI binding that a provider may use. */
export interface AiBinding {
  run(
    model: string,
    inputs: object,
    options: { returnRawResponse: true; signal?: AbortSignal },
  ): Promise<Response>;
}

export interface Connection {
  /** With no trailing slash. Empty for a provider that uses the binding. */
  baseUrl: string;
  apiKey?: string;
  headers: Record<string, string>;
  ai?: AiBinding;
}

export interface ProviderContext {
  connection: Connection;
  /** Reaches only the host of `connection.baseUrl`. */
  fetch: Fetch;
  signal: AbortSignal;
  /** Call with each piece of the answer as it arrives, free of reasoning. */
  onText(delta: string): void;
}

/**
 * A kind of model service. Its id is also a provider of that name, switched on by `<ID>_API_KEY` or
 * `<ID>_BASE_URL`, and a `type` that further providers can name in settings.
 */
export interface Provider {
  /** Lower case letters, digits and `-`. */
  id: string;
  /** Absent when the operator has to give one. */
  baseUrl?: string;
  auth: "key" | "optional-key" | "ai-binding";
  /** Known models by id. The first is the default. */
  models?: Record<string, ModelInfo>;
  /**
   * Makes one attempt, in one fetch: the host does the retrying and the timing out. Throws a `ModelError`
   * for every failure, a stream that ends early included, and rejects if `signal` aborts.
   */
  complete(request: ModelRequest, context: ProviderContext): Promise<ModelResponse>;
  /** Turns speech into text, on the same terms. `name` has the extension that tells the format. */
  transcribe?(
    speech: { model: string; name: string; bytes: Uint8Array },
    context: ProviderContext,
  ): Promise<{ text: string; usage?: Usage }>;
  /** Gives each of 1 to 32 texts a vector, all of one length and in the texts' order, on the same terms. */
  embed?(
    batch: { model: string; texts: string[] },
    context: ProviderContext,
  ): Promise<{ vectors: number[][]; usage?: Usage }>;
}
