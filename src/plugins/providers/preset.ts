import type { ModelInfo, Provider } from "nahida-sdk";

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface PresetModel extends ModelInfo {
  /** The efforts that this model accepts, where they differ from the preset's. */
  efforts?: readonly Effort[];
}

interface BasePreset extends Pick<Provider, "id" | "baseUrl" | "auth"> {
  models?: Record<string, PresetModel>;
  /** The efforts that a model accepts unless its row says otherwise. Empty: no control is sent. */
  efforts: readonly Effort[];
  /** Set where the service has `/audio/transcriptions`, or Whisper on its binding. */
  transcribes?: true;
  /** Set where the service has `/embeddings`, or embedding models on its binding. */
  embeds?: true;
}

export interface ChatPreset extends BasePreset {
  protocol: "chat";
  /** Set where the base URL is conventionally given without its `/v1`. */
  addsVersion?: true;
  /** The name of the output cap, if it is not `max_tokens`. */
  outputCap?: "max_completion_tokens";
  /**
   * How effort is asked for, if not by `reasoning_effort` alone. `thinking`: with an on/off switch beside it.
   * `reasoning`: inside an object of that name. `template`: only as a switch for the chat template.
   */
  effortField?: "thinking" | "reasoning" | "template";
  /**
   * Which assistant messages carry `reasoning_content`. `always`: all, with a stand-in where there is none.
   * `known`: those that have reasoning. `detect`: all from the first that the server wrote with this field.
   */
  reasoningContent?: "always" | "known" | "detect";
  /** Set where tool calls must carry a thought signature. */
  signedCalls?: true;
  /** Model id prefixes that cache only what is marked with `cache_control`. */
  explicitCache?: readonly string[];
  /** The field that keeps a session's requests on one cache. */
  cacheKeyField?: "session_id";
  /** Set where `stream_options` is not a known field and usage comes without it. */
  usageUnasked?: true;
  /** Set where `tool_choice: "none"` is refused or ignored, so that the tools must be left out instead. */
  noToolChoice?: true;
}

export interface ResponsesPreset extends BasePreset {
  protocol: "responses";
  /** Set where `prompt_cache_key` is a known field. */
  cacheKey?: true;
}

export interface MessagesPreset extends BasePreset {
  protocol: "messages";
  /** The `anthropic-version`, if not the SDK's. */
  version?: string;
  /** How models other than Claude are told to think: by a budget of tokens, or only on and off. */
  thinking: "budget" | "switch";
  /** Where the mark that caches the history goes: on the request, or on its last block. */
  cacheMark: "request" | "block";
}

export type Preset = ChatPreset | ResponsesPreset | MessagesPreset;
