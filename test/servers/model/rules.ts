import { createHash } from "node:crypto";
import type * as z from "zod";
import type { Dialect } from "./dialects.ts";
import type { Rejection, SeenMessage, View } from "./types.ts";

export class Refused extends Error {
  readonly rejection: Rejection;

  constructor(reason: string, details: Partial<Rejection> = {}) {
    super(reason);
    this.rejection = { kind: "invalid", status: 400, reason, ...details };
  }
}

export function demand(condition: unknown, reason: string, details?: Partial<Rejection>): asserts condition {
  if (!condition) throw new Refused(reason, details);
}

export function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new Refused(
    result.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`).join("; "),
  );
}

export function checkFields(body: object, common: string[], dialect: Dialect): void {
  for (const field of Object.keys(body)) {
    demand(common.includes(field) || dialect.fields.includes(field), `Unknown field "${field}".`);
  }
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 22);
}

/** About four ASCII characters to a token, and one token for any other character. */
export function countTokens(text: string): number {
  const wide = Math.ceil((Buffer.byteLength(text) - text.length) / 2);
  return wide + Math.ceil((text.length - wide) / 4);
}

const MESSAGE_TOKENS = 4;
const IMAGE_TOKENS = 1000;

export function promptTokens(view: View, toolSpecs: unknown): number {
  let tokens = countTokens(view.system) + countTokens(JSON.stringify(toolSpecs) ?? "");
  for (const { text, reasoning = "", images = [], toolCalls = [] } of view.messages) {
    tokens += MESSAGE_TOKENS + countTokens(text) + countTokens(reasoning) + images.length * IMAGE_TOKENS;
    for (const call of toolCalls) tokens += countTokens(call.name + JSON.stringify(call.input));
  }
  return tokens;
}

export function parseArguments(text: string): unknown {
  let input: unknown;
  try {
    input = JSON.parse(text);
  } catch {
    throw new Refused(`Tool call arguments are not valid JSON: ${text.slice(0, 80)}`);
  }
  demand(
    input && typeof input === "object" && !Array.isArray(input),
    "Tool call arguments must be an object.",
  );
  return input;
}

export function parseDataUrl(url: string): { mime: string; base64: string } {
  const head = /^data:([\w/+.-]+);base64,/.exec(url);
  demand(head?.[1], "The image could not be downloaded. Send it as a base64 data URL.");
  return { mime: head[1], base64: url.slice(head[0].length) };
}

const IMAGE_MAGIC: Record<string, RegExp> = {
  "image/jpeg": /^ffd8ff/,
  "image/png": /^89504e47/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
};

function checkImages({ images = [] }: SeenMessage, model: string, dialect: Dialect): void {
  for (const { mime, base64 } of images) {
    demand(!dialect.textOnly?.test(model), `The model ${model} does not support image input.`);
    const magic = IMAGE_MAGIC[mime];
    demand(magic, `Unsupported image format ${mime}.`);
    demand(base64.length <= 10_000_000, "The image exceeds 10 MB.");
    demand(base64.length % 4 === 0 && !/[^A-Za-z0-9+/=]/.test(base64), "The image is not valid base64.");
    demand(
      magic.test(Buffer.from(base64.slice(0, 16), "base64").toString("hex")),
      `The image is not ${mime}.`,
    );
  }
}

function checkToolName(name: string): void {
  demand(/^[A-Za-z][\w-]{0,63}$/.test(name), `Invalid tool name "${name}".`);
}

/** The rules that every provider shares. */
export function checkConversation({ model, system, messages, tools }: View, dialect: Dialect): void {
  tools.forEach(checkToolName);
  demand(new Set(tools).size === tools.length, "Tool names must be unique.");
  demand(tools.length <= 128, "At most 128 tools are allowed.");
  demand(messages[0]?.role === "user", "The first message must be from the user.");
  demand(messages.at(-1)?.role !== "assistant", "The conversation must not end with an assistant message.");
  demand(system.isWellFormed(), "The system prompt has a lone surrogate.");

  const ids = new Set<string>();
  const unanswered: string[] = [];
  messages.forEach((message, at) => {
    const { role, text, images = [], toolCalls = [], callId } = message;
    demand(text.isWellFormed(), `Message ${at} has a lone surrogate.`);
    if (role === "tool") {
      demand(
        callId === unanswered.shift(),
        `Message ${at}: result ${callId} does not answer the next tool call.`,
      );
      return;
    }
    demand(unanswered.length === 0, `Message ${at}: tool calls ${unanswered} have no result.`);
    demand(role !== messages[at - 1]?.role, `Message ${at}: two ${role} messages in a row.`);
    demand(text.trim() || images.length + toolCalls.length > 0, `Message ${at} is empty.`);
    checkImages(message, model, dialect);
    for (const { id, name } of toolCalls) {
      checkToolName(name);
      demand(/^[\w-]{1,40}$/.test(id), `Invalid tool call id "${id}".`);
      demand(!ids.has(id), `Duplicate tool call id "${id}".`);
      ids.add(id);
      unanswered.push(id);
    }
  });
  demand(unanswered.length === 0, `Tool calls ${unanswered} have no result.`);
}
