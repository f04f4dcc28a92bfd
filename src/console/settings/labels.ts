import { language } from "../language.ts";
import { CHINESE } from "./chinese.ts";
import type { Path, Setting } from "./schema.ts";

/** `maxOutputTokens` is "Max output tokens". */
function spelt(key: string): string {
  const spaced = key
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .replaceAll("-", " ")
    .toLowerCase();
  return spaced.replace(/\b(api|url|id|mcp)\b|^./g, (word) => word.toUpperCase());
}

/** A key such as `providers.*.apiKey` stands for every entry of a map. */
function chineseFor(path: Path): [label: string, description?: string] | undefined {
  if (language !== "zh") return undefined;
  const matches = (keys: Path): boolean =>
    keys.length === path.length && keys.every((key, place) => key === "*" || key === path[place]);
  return CHINESE[path.join(".")] ?? Object.entries(CHINESE).find(([key]) => matches(key.split(".")))?.[1];
}

export function titleOf(path: Path): string {
  return chineseFor(path)?.[0] ?? spelt(path.at(-1) ?? "").replace("Onebot", "OneBot");
}

/** The schema's words are English. They stand in for a setting that has no Chinese ones, such as a new plugin's. */
export function wordsFor(
  { path, schema }: Setting,
  within: Path = path.slice(0, -1),
): { label: string; description: string } {
  const [label, description] = chineseFor(path) ?? [];
  return {
    label: label ?? spelt(path.slice(within.length).join(" ")),
    description: description ?? schema.description ?? "",
  };
}
