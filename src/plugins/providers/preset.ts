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
}

export interface ChatPreset extends BasePreset {
  protocol: "chat";
  /** The name of the output cap, if it is not `max_tokens`. */
  outputCap?: "max_completion_tokens";
  /**
   * How effort is asked for, if not by `reasoning_effort` alone. `thinking`: with an on/off switch beside it.
   * `reasoning`: inside an object of that name.
   */
  effortField?: "thinking" | "reasoning";
  /**
   * Which assistant messages carry `reasoning_content`. `required`: all of them, in a request with tools.
   * `known`: those that have reasoning. `detect`: as `required`, once the server is seen to use the field.
   */
  reasoningContent?: "required" | "known" | "detect";
  /** The thought signature for a tool call that has none of its own. */
  unsignedCall?: string;
  /** Model id prefixes that cache only what is marked with `cache_control`. */
  explicitCache?: readonly string[];
  /** The field that keeps a session's requests on one cache. */
  cacheKeyField?: "session_id";
  /** Set where `stream_options` is not a known field and usage comes without it. */
  usageUnasked?: true;
  /** Set where `tool_choice: "none"` is refused or ignored, so that the tools must be left out instead. */
  noToolChoice?: true;
}

export type Preset = ChatPreset;
