import { texts } from "../language.ts";
import { titleOf } from "./labels.ts";
import { type Schema, type Setting, settingsIn } from "./schema.ts";

const titles = texts({
  general: ["General", "常规"],
  models: ["Models", "模型"],
  access: ["Access", "访问"],
  answers: ["Answers", "回答"],
  spending: ["Spending", "用量"],
  storage: ["Memory and files", "记忆与文件"],
  work: ["Jobs and sub-agents", "任务与子智能体"],
});

/** The top-level keys of each section. `general` has those that are named nowhere. */
const KEYS: Record<string, string[]> = {
  models: ["model", "fallbackModels", "speechModel", "embeddingModel", "providers"],
  access: ["access", "owners", "members", "guests", "groups", "tools"],
  answers: ["agent", "context", "reasoning", "images"],
  spending: ["spending"],
  storage: ["memory", "files", "retention"],
  work: ["jobs", "heartbeat", "agents"],
  // These belong to the page of plugins, and have no section.
  switches: ["disabledPlugins", "failedPlugins"],
};

export interface Section {
  id: string;
  title: string;
  isPlugin: boolean;
  settings: Setting[];
}

function sectionOf({ path: [first = "", second] }: Setting): string {
  if (first === "plugins") return `plugin-${second}`;
  return Object.keys(KEYS).find((id) => KEYS[id]?.includes(first)) ?? "general";
}

export function sectionsOf(schema: Schema): Section[] {
  const settings = Map.groupBy(settingsIn(schema), sectionOf);
  const plugins = Object.keys(schema.properties?.plugins?.properties ?? {});
  return [
    ...Object.entries(titles).map(([id, title]) => ({ id, title, isPlugin: false })),
    ...plugins.map((id) => ({ id: `plugin-${id}`, title: titleOf(["plugins", id]), isPlugin: true })),
  ]
    .map((section) => ({ ...section, settings: settings.get(section.id) ?? [] }))
    .filter((section) => section.settings.length > 0);
}
