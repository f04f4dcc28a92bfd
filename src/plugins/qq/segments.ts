import type { Attachment, Sender } from "nahida-sdk";
import * as z from "zod";

const MAX_SEGMENTS = 1000;
const MAX_DETAIL = 300;

/** A piece of a received message, in the form that both protocols are read into. */
export type Segment =
  | { type: "text"; text: string }
  | { type: "mention"; userId: number }
  /** `quoted` is absent where the event gives only the id. */
  | { type: "reply"; id: string; quoted?: Post }
  /** What has no words of its own. A card's are written by a third party. */
  | { type: "label"; text: string; attachment?: Attachment; isCard?: boolean }
  /** `inline` reads messages that came with it, a level at a time. Otherwise they are fetched by `id`. */
  | { type: "forward"; text: string; id: string; inline?: () => { name: string; segments: Segment[] }[] };

export interface Post {
  sender: Sender;
  segments: Segment[];
}

export type Detail = string | number | null | undefined;

/** A field that is only shown, and so must never cost us the segment. */
export const shown = z.union([z.string(), z.number()]).transform(String).optional().catch(undefined);
/** An id that goes back to the server. It is never a URI, which the server might open. */
export const opaqueId = z.string().regex(/^[^:\s]{1,512}$/, "An id has no colon or space.");

export function bracketed(kind: string, ...details: Detail[]): string {
  const known = details
    .filter((detail) => detail)
    .map((detail) => String(detail).slice(0, MAX_DETAIL).toWellFormed().replace(/\s+/g, " "));
  return known.length > 0 ? `[${kind}: ${known.join(", ")}]` : `[${kind}]`;
}

export function label(kind: string, ...details: Detail[]): Segment {
  return { type: "label", text: bracketed(kind, ...details) };
}

export function media(attachment: Attachment, kind: string, ...details: Detail[]): Segment {
  return { type: "label", text: bracketed(kind, ...details), attachment };
}

export function forward(id: string, ...details: Detail[]): Extract<Segment, { type: "forward" }> {
  return { type: "forward", id, text: bracketed("merged forward", ...details) };
}

/** Keeps the plain fields of a segment that we cannot read. A temporary address holds a key, and is left out. */
function unknownSegment(type: string, data: object): Segment {
  const fields = Object.entries(data).filter(
    ([, value]) => typeof value !== "object" && !/^\w+:\/\//.test(String(value)),
  );
  return label("unsupported", type, fields.length > 0 ? JSON.stringify(Object.fromEntries(fields)) : "");
}

/** By segment type, a schema that turns its `data` into a segment. */
export type Readers = Record<string, z.ZodType<Segment>>;

const envelope = z
  .object({ type: z.string(), data: z.record(z.string(), z.unknown()).catch({}) })
  .catch({ type: "malformed", data: {} });

export function readSegments(readers: Readers, raw: unknown[]): Segment[] {
  const segments = raw.slice(0, MAX_SEGMENTS).map((item) => {
    const { type, data } = envelope.parse(item);
    const reader = Object.hasOwn(readers, type) ? readers[type] : undefined;
    return reader?.safeParse(data).data ?? unknownSegment(type, data);
  });
  return raw.length > MAX_SEGMENTS ? [...segments, label("the rest is cut off")] : segments;
}

/** `self` is the bot's own number. A mention is written as commands such as `/ban` take it. */
export function textOf(segments: Segment[], self: number): string {
  const pieces = segments.map((segment) => {
    if (segment.type === "reply") return "";
    if (segment.type !== "mention") return segment.text;
    return segment.userId === self ? "@you" : `@${segment.userId}`;
  });
  return pieces.join("").replace(/\r\n?/g, "\n").trim();
}

export function attachmentsOf(segments: Segment[]): Attachment[] {
  return segments.flatMap((segment) => (segment.type === "label" && segment.attachment) || []);
}

export function forwardIdsOf(segments: Segment[]): string[] {
  return segments.flatMap((segment) => (segment.type === "forward" ? [segment.id] : []));
}
