import type { Attachment } from "nahida-sdk";
import * as z from "zod";
import { card, jsonCard, xmlCard } from "../cards.ts";
import type { Forwarded, Peer } from "../protocol.ts";
import {
  forward,
  label,
  media,
  opaqueId,
  type Readers,
  readSegments,
  type Segment,
  shown,
} from "../segments.ts";
import { parseCqCodes } from "./cq-codes.ts";

/** What `Attachment.ref` holds: the server's own name for a file. Its address would expire. */
export type Ref =
  { type: "image" | "record" | "video"; file: string } | { type: "file"; file: string; group_id?: number };

/** The specification has numbers in events and strings in segments. Servers mix the two. */
export const integer = z.union([
  z.int(),
  z
    .string()
    .regex(/^-?\d{1,15}$/)
    .transform(Number),
]);
export const content = z.union([z.string(), z.array(z.unknown())]);
export const member = z.object({
  user_id: integer.optional().catch(undefined),
  nickname: shown,
  card: shown,
  role: shown,
});

const size = integer.optional().catch(undefined);
/** A sender's client chooses this name, so it must not be a path. */
const cachedName = z.string().regex(/^[^:/\\]{1,512}$/);

function cached(
  type: Ref["type"],
  kind: Attachment["kind"],
  what: string,
  name?: string,
): z.ZodType<Segment> {
  const data = z.object({ file: cachedName.optional().catch(undefined), file_size: size, summary: shown });
  return data.transform(({ file, file_size, summary }) => {
    if (!file) return label(what, summary);
    return media({ kind, ref: JSON.stringify({ type, file }), name, bytes: file_size }, what, summary);
  });
}

/** A message of a forward: the specification's `node`, NapCat's whole event, or LLBot's `content`. */
const forwardedSchema = z.object({
  sender: member.optional().catch(undefined),
  nickname: shown,
  content: content.optional(),
  message: content.optional(),
});
const nodeSchema = z.union([
  z.object({ type: z.literal("node"), data: forwardedSchema }).transform(({ data }) => data),
  forwardedSchema.catch({}),
]);

export function forwardedIn(nodes: unknown[]): Forwarded[] {
  return nodes.map((node) => {
    const { sender, nickname, content, message } = nodeSchema.parse(node);
    return {
      name: sender?.card || sender?.nickname || nickname || "unknown",
      segments: segmentsIn((message?.length ? message : content) ?? []),
    };
  });
}

function named(kind: string): z.ZodType<Segment> {
  return z
    .object({ result: shown, summary: shown })
    .transform(({ result, summary }) => label(kind, result, summary));
}

const shared = z
  .object({ title: shown, content: shown, url: shown })
  .transform(({ title, content, url }) => card(title, content, url));

const READERS: Readers = {
  text: z.object({ text: z.string() }).transform(({ text }) => ({ type: "text", text })),
  markdown: z.object({ content: z.string() }).transform(({ content }) => ({ type: "text", text: content })),
  at: z
    .object({ qq: z.union([z.literal("all"), integer]) })
    .transform(({ qq }) => (qq === "all" ? { type: "text", text: "@all" } : { type: "mention", userId: qq })),
  face: z.object({ id: shown }).transform(({ id }) => label("face", id)),
  reply: z.object({ id: integer }).transform(({ id }) => ({ type: "reply", id: String(id) })),
  image: cached("image", "image", "image"),
  record: cached("record", "speech", "voice message", "voice.mp3"),
  video: cached("video", "video", "video", "video.mp4"),
  file: z.object({ file: shown, name: shown }).transform(({ file, name }) => label("file", name ?? file)),
  // NapCat cannot fetch a nested forward by its id, and gives its messages here instead.
  forward: z
    .object({ id: opaqueId, content: z.array(z.unknown()).optional().catch(undefined) })
    .transform(({ id, content }) => ({ ...forward(id), inline: content && (() => forwardedIn(content)) })),
  node: z.looseObject({}).transform((data) => ({ ...forward(""), inline: () => forwardedIn([data]) })),
  json: z.object({ data: z.string() }).transform(({ data }) => jsonCard(data)),
  xml: z.object({ data: z.string() }).transform(({ data }) => xmlCard(data)),
  share: shared,
  music: shared,
  location: z
    .object({ title: shown, content: shown, lat: shown, lon: shown })
    .transform(({ title, content, lat, lon }) => label("location", title, content, lat, lon)),
  contact: z.object({ type: shown, id: shown }).transform(({ type, id }) => label("contact", type, id)),
  mface: named("sticker"),
  dice: named("dice"),
  rps: named("rock, paper, scissors"),
  poke: named("poke"),
  shake: named("poke"),
};

const fileSegment = z.object({
  type: z.literal("file"),
  data: z.object({ file_id: opaqueId, file: z.string().max(1000), file_size: size }),
});

/** With no `peer`, as in a forward, a file is only named. */
export function segmentsIn(message: string | unknown[], peer?: Peer): Segment[] {
  const raw = typeof message === "string" ? parseCqCodes(message) : message;
  return readSegments(READERS, raw).map((segment, index) => {
    const data = peer && segment.type === "label" && fileSegment.safeParse(raw[index]).data?.data;
    if (!data) return segment;
    const ref: Ref = {
      type: "file",
      file: data.file_id,
      group_id: peer.scene === "group" ? peer.id : undefined,
    };
    return media(
      { kind: "file", ref: JSON.stringify(ref), name: data.file, bytes: data.file_size },
      "file",
      data.file,
    );
  });
}
