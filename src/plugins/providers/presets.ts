import type { Preset } from "./preset.ts";

export const PRESETS: readonly Preset[] = [
  {
    id: "openai-compatible",
    protocol: "chat",
    auth: "optional-key",
    efforts: ["none", "low", "medium", "high"],
    reasoningContent: "detect",
  },
];
