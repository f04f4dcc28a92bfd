/** Something that was not carried over, or that needs a hand. It never holds a value, which may be a secret. */
export interface Remark {
  what: string;
  why: string;
}

export interface PlannedFile {
  path: string;
  content: string;
}

/** It is taken whole or not at all, so that no key is ever joined to another service's address. */
export interface PlannedSetting {
  from: string;
  path: string[];
  value: unknown;
}

/** All that was read, before any bot is asked. */
export interface Plan {
  files: PlannedFile[];
  facts: string[];
  settings: PlannedSetting[];
  left: Remark[];
  notes: Remark[];
}

export function emptyPlan(): Plan {
  return { files: [], facts: [], settings: [], left: [], notes: [] };
}

/** Every chat reads these. Any other file goes to one owner. */
export function isShared(path: string): boolean {
  return path === "AGENTS.md" || path === "SOUL.md";
}

/** `value` under a path of keys. */
export function nested([key = "", ...rest]: string[], value: unknown): Record<string, unknown> {
  return { [key]: rest.length > 0 ? nested(rest, value) : value };
}
