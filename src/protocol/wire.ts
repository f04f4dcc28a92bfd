import * as z from "zod";
import { type CloseReason, type EdgeFrame, type NodeFrame, PROTOCOL } from "./frames.ts";

/** In UTF-16 units. A call is stored while it is open, and a row holds 2 MB. More goes in a body. */
export const MAX_JSON = 250_000;
export const MAX_CHUNK = 1024 * 1024;
const NEWLINE = 10;

export class ProtocolError extends Error {
  readonly code: CloseReason;

  constructor(code: CloseReason, message: string) {
    super(message);
    this.code = code;
  }
}

export interface Decoded<Frame> {
  frame: Frame;
  bytes: Uint8Array;
}

/** A frame is JSON in a text message. One with bytes is a binary message: the JSON, a newline, the bytes. */
export function encode(frame: NodeFrame | EdgeFrame, bytes?: Uint8Array[]): string | Uint8Array {
  const json = JSON.stringify(frame);
  if (!bytes) return json;
  const parts = [new TextEncoder().encode(`${json}\n`), ...bytes];
  const message = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    message.set(part, at);
    at += part.length;
  }
  return message;
}

export function fits(frame: NodeFrame | EdgeFrame): boolean {
  return JSON.stringify(frame).length <= MAX_JSON;
}

function split(message: string | Uint8Array): [json: string, bytes: Uint8Array] {
  if (typeof message === "string") return [message, new Uint8Array()];
  const end = message.subarray(0, MAX_JSON).indexOf(NEWLINE);
  if (end < 0) throw new ProtocolError("malformed", "A binary frame must start with a line of JSON.");
  return [new TextDecoder().decode(message.subarray(0, end)), message.subarray(end + 1)];
}

const envelope = z.looseObject({ type: z.string() });

function parseEnvelope(json: string): z.infer<typeof envelope> {
  try {
    return envelope.parse(JSON.parse(json));
  } catch {
    throw new ProtocolError("malformed", "A frame must be a JSON object with a type.");
  }
}

/** `undefined` for a type that this version does not know, which is to be ignored. */
export function decode<Frame>(
  schema: z.ZodType<Frame> & { options: readonly { shape: { type: { value: string } } }[] },
  message: string | Uint8Array,
): Decoded<Frame> | undefined {
  const [json, bytes] = split(message);
  if (json.length > MAX_JSON || bytes.length > MAX_CHUNK) {
    const limits = `${MAX_JSON} characters of JSON and ${MAX_CHUNK} bytes`;
    throw new ProtocolError("too_large", `A frame may have ${limits} at most.`);
  }
  const given = parseEnvelope(json);
  // Before the rest, whose shape may be another in that version.
  if (given.type === "hello" && typeof given.protocol === "number" && given.protocol < PROTOCOL) {
    const versions = `This node speaks protocol ${given.protocol}, and the bot needs ${PROTOCOL}.`;
    throw new ProtocolError("old_protocol", `${versions} Download the node from the bot again.`);
  }
  if (!schema.options.some(({ shape }) => shape.type.value === given.type)) return undefined;
  const parsed = schema.safeParse(given);
  if (parsed.success) return { frame: parsed.data, bytes };
  const fields = parsed.error.issues.slice(0, 5).map(({ path }) => path.join("."));
  throw new ProtocolError("malformed", `This ${given.type} frame has a wrong ${fields.join(", ")}.`);
}
