import {
  ChannelError,
  type ChannelErrorDetails,
  explain,
  InputError,
  ModelError,
  type ModelErrorKind,
  NahidaError,
  PermissionDenied,
  SettingsError,
  TimeoutError,
} from "nahida-sdk";

/** Stored plugins speak this protocol for good, so a change that they cannot follow takes a new number. */
export const FORMAT = 1;

/** Stands for an argument, so that a function which only puts it into a string can be stored as that string. */
export const PLACEHOLDER = "0NAHIDA0ARGUMENT0";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** An error would lose its class on the way, so it crosses as data. */
export interface Failure extends Omit<ChannelErrorDetails, "cause"> {
  name: string;
  message: string;
  kind?: ModelErrorKind;
}

export type Outcome<Value = unknown> = { value: Value } | { failure: Failure };

/** The isolate's only way out. `method` is a path in the call's context, such as `memory.search`. */
export type Door = (method: string, args: unknown[]) => Promise<Outcome>;

export interface Invocation {
  /** A path in the registrations, such as `tools.0.run`, or else `declare` or `consult`. */
  handler: string;
  args: unknown[];
  /** The plain values of the context. */
  values: Record<string, unknown>;
  /** The names in the context that are reached through the door. */
  reach: string[];
  door: Door;
  /** If not, the handler may return what JSON cannot hold. */
  wantsResult: boolean;
}

export interface Guest {
  /** The value is JSON text, or the `Response` of a download. */
  invoke(invocation: Invocation): Promise<Outcome<string | Response | undefined>>;
}

export function failureOf(error: unknown): Failure {
  if (!(error instanceof NahidaError)) return { name: "Error", message: explain(error) };
  return { ...error, name: error.name, message: error.message };
}

const PLAIN_ERRORS = new Map(
  Object.entries({ InputError, NahidaError, PermissionDenied, SettingsError, TimeoutError }),
);

export function errorOf({ name, message, kind, ...details }: Failure): Error {
  if (name === "ModelError" && kind) return new ModelError(kind, message, details);
  if (name === "ChannelError") return new ChannelError(message, details);
  const Known = PLAIN_ERRORS.get(name);
  return Known ? new Known(message, details) : new Error(message);
}
