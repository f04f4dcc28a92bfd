import type { LogLine } from "../../host/installed/door.ts";

const MAX_LINES = 200;

export interface KeptLine extends LogLine {
  id: number;
  at: number;
}

/** What installed plugins have logged lately, in the memory of the system object. */
export const recentLines = new Map<string, KeptLine[]>();

export function keepLine(plugin: string, line: LogLine): void {
  const lines = recentLines.get(plugin) ?? [];
  const at = Date.now();
  // From the time, so that a reader's place still holds after this object has been evicted.
  const id = Math.max(at * 1000, (lines.at(-1)?.id ?? 0) + 1);
  recentLines.set(plugin, [...lines.slice(1 - MAX_LINES), { ...line, id, at }]);
}
