import { ModelError, type ModelErrorKind } from "nahida-sdk";

const MAX_WORDS = 400;
/** How much of an error body is searched for its cause. */
const MAX_SEARCHED = 8000;

const FIXES: Record<ModelErrorKind, string> = {
  auth: "Check the provider's API key, and that it may use this model.",
  quota: "Add credit or raise the spending limit at the provider, or use another one.",
  rate_limit: "Wait a little, or raise the account's rate limit.",
  unavailable: "Try again later. If it goes on, check the base URL and the provider's status page.",
  timeout: "Try again, or use a faster model.",
  overflow: "Set the model's contextTokens to what the provider allows.",
  signature: "Try again. If it goes on, start another conversation with /new.",
  refused: "Reword the message, or use another model.",
  request: "Check the model's name, its declared capabilities and the base URL.",
  malformed: "Check that the base URL is the provider's API (it often ends in /v1) and speaks this protocol.",
};

interface Cause {
  kind: ModelErrorKind;
  /** Tested against the whole error body, so it sees codes as well as messages. */
  pattern: RegExp;
  fix?: string;
}

/** Providers disagree on statuses, so their words come first. The first match wins. */
const CAUSES: Cause[] = [
  {
    kind: "auth",
    pattern:
      /location is not supported|unsupported_country|region,? (or territory )?not supported|not available in your region/i,
    fix: "The provider does not serve the region that this chat runs in. Set a location hint, or use a gateway.",
  },
  {
    kind: "auth",
    pattern: /API_KEY_INVALID|API key not valid|pass a valid API key|"status_code":(1004|2049)\b/i,
  },
  {
    kind: "quota",
    pattern:
      /insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|credit balance is too low|insufficient[ _](balance|credits)|"code":"?(1113|1304|1308)\b|"status_code":1008\b/i,
  },
  {
    kind: "quota",
    pattern: /daily free allocation|"(code|internalCode)":"?3036\b/,
    fix: "Wait for the allowance to renew at 00:00 UTC, move to the Workers Paid plan, or set another provider's key.",
  },
  {
    kind: "quota",
    pattern: /Workers (Free|Paid) plan/,
    fix: "Choose a model that the account's plan includes.",
  },
  // Groq's 400 for a tool call that the model wrote badly. Another attempt usually passes.
  { kind: "unavailable", pattern: /tool_use_failed|output_parse_failed/ },
  {
    kind: "refused",
    pattern:
      /"code":"?1301\b|new_sensitive|"status_code":102[67]\b|"code":"(content_filter|content_policy_violation|invalid_prompt)"|Content Exists Risk|requires moderation/i,
  },
  {
    // Groq's 413 for a request that is larger than a whole minute's allowance: only a smaller one can pass.
    kind: "overflow",
    pattern: /Request too large for/i,
    fix: "Set the model's contextTokens below the account's limit of tokens per minute, or raise that limit.",
  },
  {
    kind: "overflow",
    pattern:
      /context_length_exceeded|context_window_exceeded|exceed(s|ed)? (the |this )?(model'?s? )?(available |maximum )?context|prompt (is )?too long|maximum (context|prompt) length|reduce the length of the messages|input token count.{0,40}exceeds the maximum|context window exceeds limit|"code":"?1261\b/i,
  },
  {
    kind: "signature",
    pattern:
      /bound to a different conversation|invalid .?signature.? in|thought.signature|must be passed back|reasoning_content.? is missing|invalid_encrypted_content|thinking.? blocks?.{0,80}cannot be modified|start with a thinking block|required (following|.reasoning.) item/i,
  },
];

/** Words that stand in for a status when the error comes after HTTP 200. */
const LATE_CAUSES: Cause[] = [
  { kind: "rate_limit", pattern: /rate.?limit|"code":"?(429|1302|1303)\b|"status_code":1002\b/i },
  { kind: "quota", pattern: /billing_error|"code":402\b/ },
  { kind: "auth", pattern: /authentication_error|permission_error|"code":40[13]\b/ },
  { kind: "request", pattern: /"code":40[04]\b|not_found_error|"status_code":2013\b/ },
];

function kindOfStatus(status: number): ModelErrorKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 408) return "timeout";
  if (status === 413) return "overflow";
  if (status === 429) return "rate_limit";
  return status === 409 || status === 498 || status >= 500 ? "unavailable" : "request";
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const MESSAGE_KEYS = ["error", "errors", "base_resp", "message", "status_msg", "detail", "description"];

function findMessage(value: unknown, depth = 0): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null || depth > 4) return undefined;
  if (Array.isArray(value)) return findMessage(value[0], depth + 1);
  return MESSAGE_KEYS.map((key) => findMessage(Reflect.get(value, key), depth + 1)).find(Boolean);
}

/** What a server said, as one short line. */
export function excerpt(body: string): string {
  const head = body.slice(0, MAX_SEARCHED);
  const words = findMessage(parseJson(body)) ?? /<title>([^<]+)/i.exec(head)?.[1] ?? head;
  const line = words.slice(0, MAX_SEARCHED).replace(/\s+/g, " ").trim();
  return line.length > MAX_WORDS ? `${line.slice(0, MAX_WORDS).toWellFormed()}…` : line || "(no message)";
}

function findCause(causes: Cause[], body: string): Cause | undefined {
  const compact = body.slice(0, MAX_SEARCHED).replace(/":\s+/g, '":');
  return causes.find(({ pattern }) => pattern.test(compact));
}

function retryAfterMs(headers: Headers, body: string): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const wait = [
    Number(headers.get("retry-after-ms") || Number.NaN),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
    // Gemini gives the wait in the body only.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

export function failure(kind: ModelErrorKind, message: string, cause?: unknown): ModelError {
  return new ModelError(kind, message, { fix: FIXES[kind], cause });
}

/** The error for a response whose status is not 2xx. */
export function httpFailure({ status, headers }: Response, body: string): ModelError {
  const cause = findCause(CAUSES, body);
  const kind = cause?.kind ?? kindOfStatus(status);
  return new ModelError(kind, `The provider answered ${status}: ${excerpt(body)}`, {
    fix: cause?.fix ?? FIXES[kind],
    retryAfterMs: retryAfterMs(headers, body),
  });
}

/** The error for a failure that the provider reports after HTTP 200. */
export function lateFailure(error: unknown): ModelError {
  const body = typeof error === "string" ? error : JSON.stringify(error);
  const cause = findCause(CAUSES, body) ?? findCause(LATE_CAUSES, body);
  const kind = cause?.kind ?? "unavailable";
  return new ModelError(kind, `The provider failed after answering 200: ${excerpt(body)}`, {
    fix: cause?.fix ?? FIXES[kind],
  });
}
