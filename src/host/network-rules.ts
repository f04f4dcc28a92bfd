import type { Plugin } from "nahida-sdk";
import { isTree } from "../core/settings/shape.ts";

/** The values at a path, in which `*` stands for every key. */
function valuesAt(value: unknown, [key, ...rest]: string[]): unknown[] {
  if (key === undefined) return [value];
  if (!isTree(value)) return [];
  return (key === "*" ? Object.values(value) : [value[key]]).flatMap((child) => valuesAt(child, rest));
}

/** Whether the plugin's permissions name this host, themselves or through its config. */
export function namesHost({ permissions }: Plugin, config: unknown, url: URL): boolean {
  return (permissions?.network ?? []).some((rule) => {
    if (rule === "public") return false;
    if (typeof rule !== "string") {
      return valuesAt(config, rule.config.split(".")).some(
        (value) => URL.parse(String(value))?.origin === url.origin,
      );
    }
    return rule.startsWith("*.") ? url.hostname.endsWith(rule.slice(1)) : url.hostname === rule;
  });
}
