import type { ChatChange } from "./chat.ts";

export interface ErrorDetails {
  /** What the operator can do about it, as a sentence. */
  fix?: string;
  cause?: unknown;
}

/**
 * The root of the error tree. The message names the cause, and `fix` the next step.
 *
 * @example throw new NahidaError("The forecast service is down.", { fix: "Try again in an hour." })
 */
export class NahidaError extends Error {
  override name = "NahidaError";
  readonly fix: string | undefined;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.fix = details.fix;
  }
}

/** A setting is missing or wrong. */
export class SettingsError extends NahidaError {
  override name = "SettingsError";
}

/** A plugin is malformed, or registers a name that is taken. */
export class PluginError extends NahidaError {
  override name = "PluginError";
}

/** The caller's role or the plugin's permissions do not allow this. */
export class PermissionDenied extends NahidaError {
  override name = "PermissionDenied";
}

/** What a person or the model asked for is malformed or over a limit. The message is safe to show them. */
export class InputError extends NahidaError {
  override name = "InputError";
}

/** A call ran out of time. */
export class TimeoutError extends NahidaError {
  override name = "TimeoutError";
}

export type ModelErrorKind =
  /** The key is missing, wrong or not allowed here. */
  | "auth"
  /** The account is out of credit. Waiting does not help. */
  | "quota"
  | "rate_limit"
  /** A server fault, a lost connection or a stream that ended early. */
  | "unavailable"
  | "timeout"
  /** The request does not fit the model's context. */
  | "overflow"
  /** The provider rejected replayed reasoning. */
  | "signature"
  /** The provider's filter blocked the request. */
  | "refused"
  /** Any other rejected request, such as for an unknown model. */
  | "request"
  /** The answer was not in the protocol's form. */
  | "malformed";

/**
 * Any failure of a model call, in one form for all providers.
 *
 * @example throw new ModelError("rate_limit", "429 Too Many Requests", { retryAfterMs: 2000 })
 */
export class ModelError extends NahidaError {
  override name = "ModelError";
  readonly kind: ModelErrorKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: ModelErrorKind, message: string, details: ErrorDetails & { retryAfterMs?: number } = {}) {
    super(message, details);
    this.kind = kind;
    this.retryAfterMs = details.retryAfterMs;
  }
}

export interface ChannelErrorDetails extends ErrorDetails {
  permanent?: boolean;
  retryAfterMs?: number;
  /** What the failure reveals: that the chat has moved, or that the bot has left it. */
  change?: ChatChange;
  /** The call went out and no answer came. With `permanent`, nothing is sent in its place. */
  mayHaveArrived?: boolean;
}

/**
 * A failed call to a chat platform. The outbox tries again unless it is `permanent`.
 *
 * @example throw new ChannelError("sendMessage: bot was blocked by the user", { permanent: true })
 */
export class ChannelError extends NahidaError {
  override name = "ChannelError";
  readonly permanent: boolean;
  readonly retryAfterMs: number | undefined;
  readonly change: ChatChange | undefined;
  readonly mayHaveArrived: boolean;

  constructor(message: string, details: ChannelErrorDetails = {}) {
    super(message, details);
    this.permanent = details.permanent ?? false;
    this.change = details.change;
    this.mayHaveArrived = details.mayHaveArrived ?? false;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/**
 * The cause and the fix of anything thrown, as one line.
 *
 * @example log.warn("forecast.failed", { error: explain(error) })
 */
export function explain(error: unknown): string {
  if (error instanceof NahidaError && error.fix) return `${error.message} ${error.fix}`;
  return error instanceof Error ? error.message : String(error);
}
