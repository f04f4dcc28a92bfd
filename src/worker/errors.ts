import { ChannelError, explain, InputError, NahidaError, SettingsError, TimeoutError } from "nahida-sdk";
import { lastBot, logOf } from "../durable/current-bot.ts";
import type { Env } from "../durable/env.ts";
import { BeingRestored } from "../durable/system/restoring.ts";
import { driverError } from "../store/database.ts";

export class HttpError extends NahidaError {
  override name = "HttpError";
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string, fix?: string) {
    super(message, { fix });
    this.status = status;
    this.code = code;
  }
}

function classify(error: unknown): { status: number; code: string } {
  if (error instanceof HttpError) return error;
  if (BeingRestored.is(error)) return { status: 503, code: "restoring" };
  if (error instanceof InputError) return { status: 400, code: "invalid" };
  if (error instanceof SettingsError) return { status: 503, code: "settings" };
  if (error instanceof ChannelError || error instanceof TimeoutError) return { status: 502, code: "channel" };
  return { status: 500, code: "internal" };
}

/** The one shape of every failure: `{error: {code, message, fix?}}`. */
export function errorResponse(thrown: unknown, env: Env): Response {
  const error = driverError(thrown);
  const { status, code } = classify(error);
  if (status === 500) logOf(env).error("request.failed", { error });
  const { message, fix } = error instanceof NahidaError ? error : { message: explain(error), fix: undefined };
  const body = JSON.stringify({ error: { code, message, fix } });
  return new Response(lastBot(env)?.redact(body) ?? body, {
    status,
    headers: { "content-type": "application/json", "x-content-type-options": "nosniff" },
  });
}
