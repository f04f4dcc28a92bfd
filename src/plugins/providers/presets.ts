import type { Effort, Preset, PresetModel } from "./preset.ts";

const THREE_EFFORTS: Effort[] = ["low", "medium", "high"];
const FIVE_EFFORTS: Effort[] = [...THREE_EFFORTS, "xhigh", "max"];

const MILLION: PresetModel = {
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
  tools: true,
  images: true,
};
/** These take a million tokens, but bill a whole request at twice the price once it passes 272,000. */
const GPT: PresetModel = { ...MILLION, contextTokens: 272_000, efforts: FIVE_EFFORTS };
const CLAUDE: PresetModel = { ...MILLION, efforts: ["none", ...FIVE_EFFORTS] };
const GEMINI: PresetModel = { ...MILLION, maxOutputTokens: 65_536 };
const OPEN_WEIGHTS: PresetModel = {
  contextTokens: 131_072,
  maxOutputTokens: 16_384,
  tools: true,
  images: false,
};

/** The first preset that is set up is the default provider, and its first model the default model. */
export const PRESETS: readonly Preset[] = [
  {
    id: "openai",
    // Chat Completions has no tool calling on the current models.
    protocol: "responses",
    baseUrl: "https://api.openai.com/v1",
    auth: "key",
    transcribes: true,
    embeds: true,
    efforts: THREE_EFFORTS,
    cacheKey: true,
    models: {
      "gpt-6.1-terra": { ...GPT, tags: ["vision"] },
      "gpt-6-luna": { ...GPT, efforts: ["none", ...FIVE_EFFORTS], tags: ["cheap"] },
      "gpt-6.2-sol": GPT,
      "gpt-6.3-astra": GPT,
    },
  },
  {
    id: "anthropic",
    protocol: "messages",
    baseUrl: "https://api.anthropic.com",
    auth: "key",
    efforts: ["none", ...THREE_EFFORTS],
    thinking: "budget",
    cacheMark: "request",
    models: {
      "claude-sonnet-5-6": { ...CLAUDE, tags: ["vision"] },
      // It takes a million tokens too, but costs five times as much past 100,000.
      "claude-haiku-5-5": { ...CLAUDE, contextTokens: 100_000, tags: ["cheap"] },
      "claude-opus-5-6": CLAUDE,
      "claude-fable-5-2": CLAUDE,
      "claude-haiku-4-5": { ...CLAUDE, contextTokens: 200_000, maxOutputTokens: 64_000 },
    },
  },
  {
    id: "deepseek",
    protocol: "chat",
    baseUrl: "https://api.deepseek.com",
    auth: "key",
    efforts: ["none", "low", "high", "max"],
    effortField: "thinking",
    reasoningContent: "always",
    models: {
      "deepseek-flash": { ...MILLION, tags: ["cheap", "vision"] },
      "deepseek-v4-pro": { ...MILLION, images: false },
    },
  },
  {
    id: "glm",
    protocol: "chat",
    baseUrl: "https://open.bigmodel.cn/api/paas/v4",
    auth: "key",
    embeds: true,
    efforts: ["low", "high", "max"],
    effortField: "thinking",
    reasoningContent: "known",
    usageUnasked: true,
    noToolChoice: true,
    models: {
      "glm-5.3": { ...MILLION, images: false },
      "glm-5.3-flash": { ...MILLION, tags: ["cheap", "vision"] },
      "glm-5.4": { ...MILLION, images: false },
    },
  },
  {
    id: "groq",
    protocol: "chat",
    baseUrl: "https://api.groq.com/openai/v1",
    auth: "key",
    transcribes: true,
    efforts: THREE_EFFORTS,
    outputCap: "max_completion_tokens",
    usageUnasked: true,
    models: {
      "openai/gpt-oss-120b": OPEN_WEIGHTS,
      "openai/gpt-oss-20b": { ...OPEN_WEIGHTS, tags: ["cheap"] },
      "qwen/qwen3.8-27b": {
        ...OPEN_WEIGHTS,
        images: true,
        efforts: ["none", ...THREE_EFFORTS],
        tags: ["vision"],
      },
    },
  },
  {
    id: "minimax",
    // Its Chat Completions endpoint mixes reasoning into the answer.
    protocol: "messages",
    baseUrl: "https://api.minimax.io/anthropic",
    auth: "key",
    version: "2023-06-01",
    efforts: [],
    thinking: "switch",
    cacheMark: "block",
    models: {
      "MiniMax-M3": { ...MILLION, efforts: ["none", "medium"], tags: ["cheap", "vision"] },
      "MiniMax-M2.7": { ...OPEN_WEIGHTS, contextTokens: 204_800 },
    },
  },
  {
    id: "gemini",
    protocol: "chat",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    auth: "key",
    embeds: true,
    efforts: THREE_EFFORTS,
    signedCalls: true,
    models: {
      "gemini-3.8-flash": { ...GEMINI, tags: ["vision"] },
      "gemini-3.5-flash-lite": { ...GEMINI, tags: ["cheap"] },
    },
  },
  {
    id: "openrouter",
    protocol: "chat",
    baseUrl: "https://openrouter.ai/api/v1",
    auth: "key",
    embeds: true,
    efforts: ["none", "minimal", ...THREE_EFFORTS, "xhigh"],
    effortField: "reasoning",
    explicitCache: ["anthropic/", "~anthropic/"],
    cacheKeyField: "session_id",
    usageUnasked: true,
    models: {
      "anthropic/claude-sonnet-5.5": { ...MILLION, efforts: [...THREE_EFFORTS, "xhigh"], tags: ["vision"] },
      "openai/gpt-6-luna": { ...GPT, efforts: ["none", ...THREE_EFFORTS, "xhigh"], tags: ["cheap"] },
    },
  },
  {
    id: "ollama",
    protocol: "chat",
    // A key alone means Ollama's cloud. One's own server needs its base URL and no key.
    baseUrl: "https://ollama.com",
    addsVersion: true,
    auth: "optional-key",
    embeds: true,
    efforts: ["none", ...THREE_EFFORTS],
    noToolChoice: true,
    models: {
      "gpt-oss:20b": {
        ...OPEN_WEIGHTS,
        contextTokens: 32_768,
        maxOutputTokens: 8192,
        efforts: THREE_EFFORTS,
      },
    },
  },
  {
    id: "openai-compatible",
    protocol: "chat",
    auth: "optional-key",
    transcribes: true,
    embeds: true,
    efforts: ["none", ...THREE_EFFORTS],
    reasoningContent: "detect",
  },
  {
    id: "responses-compatible",
    protocol: "responses",
    auth: "optional-key",
    transcribes: true,
    embeds: true,
    efforts: ["none", ...THREE_EFFORTS],
  },
  {
    id: "anthropic-compatible",
    protocol: "messages",
    auth: "optional-key",
    version: "2023-06-01",
    efforts: ["none", ...THREE_EFFORTS],
    thinking: "budget",
    cacheMark: "block",
  },
  {
    id: "workers-ai",
    protocol: "chat",
    auth: "ai-binding",
    transcribes: true,
    embeds: true,
    efforts: ["none", "medium"],
    effortField: "template",
    // Models that the Free plan includes.
    models: {
      "@cf/google/gemma-4-26b-a4b-it": {
        ...OPEN_WEIGHTS,
        contextTokens: 256_000,
        images: true,
        tags: ["cheap", "vision"],
      },
      "@cf/zai-org/glm-4.7-flash": OPEN_WEIGHTS,
    },
  },
];
