import { explain, type LogFields, type Logger, NahidaError } from "nahida-sdk";
import { quotaUsedUp } from "./free-quota.ts";
import type { Redact } from "./redact.ts";

const LEVELS = ["debug", "info", "warn", "error"] as const;
type Level = (typeof LEVELS)[number];

export interface LogOptions {
  level: Level;
  format: "json" | "pretty";
  redact: Redact;
}

export interface Log extends Logger {
  /** A log that adds these fields, such as the session and the run, to every line. */
  with(fields: LogFields): Log;
}

function plain(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (!(value instanceof Error)) return value;
  const quota = quotaUsedUp(value);
  if (quota) return quota;
  // Our own errors say all there is to say. Any other is a bug, and needs its stack.
  return value instanceof NahidaError ? explain(value) : (value.stack ?? value.message);
}

function pretty(level: Level, event: string, fields: LogFields): string {
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    // Quoting keeps a line break or a terminal escape in someone's text from acting as one.
    .map(([key, value]) => `${key}=${JSON.stringify(value, plain)?.replace(/^"([\w:./-]+)"$/, "$1")}`);
  return [new Date().toISOString().slice(11, 23), level.toUpperCase().padEnd(5), event, ...pairs].join(" ");
}

export function createLog(options: LogOptions, bound: LogFields = {}): Log {
  const writer =
    (level: Level) =>
    (event: string, fields?: LogFields): void => {
      if (LEVELS.indexOf(level) < LEVELS.indexOf(options.level)) return;
      const all = { ...bound, ...fields };
      const line =
        options.format === "pretty"
          ? pretty(level, event, all)
          : JSON.stringify({ time: new Date().toISOString(), level, event, ...all }, plain);
      console[level](options.redact(line));
    };
  return {
    debug: writer("debug"),
    info: writer("info"),
    warn: writer("warn"),
    error: writer("error"),
    with: (fields) => createLog(options, { ...bound, ...fields }),
  };
}
