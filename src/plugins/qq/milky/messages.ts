import type { Attachment } from "nahida-sdk";
import * as z from "zod";
import { jsonCard, xmlCard } from "../cards.ts";
import { type Peer, type QqMessage, senderOf } from "../protocol.ts";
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

/** What `Attachment.ref` holds. An address would have expired by the time that it is needed. */
export type Ref =
  | { resource_id: string }
  | { group_id: number; file_id: string }
  | { user_id: number; file_id: string; file_hash: string };

function attachment(kind: Attachment["kind"], ref: Ref, name?: string, bytes?: number): Attachment {
  return { kind, ref: JSON.stringify(ref), name, bytes };
}

const resource = z.object({ resource_id: opaqueId, summary: shown, duration: shown, sub_type: shown });

/** QQ gives a recording no name, so it gets one with the right extension. */
function recording(kind: Attachment["kind"], name: string, what: string): z.ZodType<Segment> {
  return resource.transform(({ resource_id, duration }) =>
    media(
      attachment(kind, { resource_id }, name),
      what,
      duration && `${duration} s`,
      `resource_id ${resource_id}`,
    ),
  );
}

/** What needs no knowledge of the chat. Inside a quote or a forward, a reply is left as its id. */
const READERS: Readers = {
  text: z.object({ text: z.string() }).transform(({ text }) => ({ type: "text", text })),
  markdown: z.object({ content: z.string() }).transform(({ content }) => ({ type: "text", text: content })),
  mention: z.object({ user_id: z.int() }).transform(({ user_id }) => ({ type: "mention", userId: user_id })),
  mention_all: z.object({}).transform(() => ({ type: "text", text: "@all" })),
  face: z.object({ face_id: shown }).transform(({ face_id }) => label("face", face_id)),
  market_face: z.object({ summary: shown }).transform(({ summary }) => label("sticker", summary)),
  reply: z
    .object({ message_seq: z.int() })
    .transform(({ message_seq }) => ({ type: "reply", id: `${message_seq}` })),
  image: resource.transform(({ resource_id, summary, sub_type }) => {
    const image = attachment("image", { resource_id });
    if (sub_type === "sticker") return media(image, "sticker", summary);
    return media(image, "image", `resource_id ${resource_id}`);
  }),
  // Voice is SILK, which no speech model takes.
  record: recording("file", "voice.silk", "voice message"),
  video: recording("video", "video.mp4", "video"),
  file: z.object({ file_name: shown }).transform(({ file_name }) => label("file", file_name)),
  forward: z
    .object({ forward_id: opaqueId, title: shown, preview: z.array(shown).catch([]) })
    .transform(({ forward_id, title, preview }) => forward(forward_id, title, ...preview.slice(0, 4))),
  light_app: z.object({ json_payload: z.string() }).transform(({ json_payload }) => jsonCard(json_payload)),
  xml: z.object({ xml_payload: z.string() }).transform(({ xml_payload }) => xmlCard(xml_payload)),
};

export const fileSchema = z.object({
  file_id: opaqueId,
  file_name: z.string().max(1000),
  file_size: z.number().optional(),
  file_hash: z.string().max(512).nullish(),
});
const fileSegment = z.object({ type: z.literal("file"), data: fileSchema });
/** Since Milky 1.2 a reply carries the message that it quotes. Lagrange.Milky's does not. */
const fullReply = z.object({
  type: z.literal("reply"),
  data: z.object({
    message_seq: z.int(),
    sender_id: z.int().positive(),
    sender_name: shown,
    segments: z.array(z.unknown()),
  }),
});

export function fileIn(peer: Peer, file: z.infer<typeof fileSchema>): Segment {
  const { file_id, file_name, file_size, file_hash } = file;
  const ref: Ref =
    peer.scene === "group"
      ? { group_id: peer.id, file_id }
      : { user_id: peer.id, file_id, file_hash: file_hash ?? "" };
  return media(attachment("file", ref, file_name, file_size), "file", file_name);
}

/** With no `peer`, as in a forward, a file is only named. */
export function segmentsIn(raw: unknown[], peer?: Peer, isQuote = false): Segment[] {
  return readSegments(READERS, raw).map((segment, index) => {
    const file = peer && segment.type === "label" && fileSegment.safeParse(raw[index]).data?.data;
    if (file) return fileIn(peer, file);
    const reply = !isQuote && segment.type === "reply" && fullReply.safeParse(raw[index]).data?.data;
    if (!reply) return segment;
    const sender = senderOf({ id: reply.sender_id, nickname: reply.sender_name });
    return { ...segment, quoted: { sender, segments: segmentsIn(reply.segments, peer, true) } };
  });
}

const person = z.object({ nickname: shown, card: shown, role: shown }).nullish();

export const messageSchema = z.object({
  message_scene: z.enum(["friend", "group", "temp"]),
  peer_id: z.int(),
  message_seq: z.int(),
  sender_id: z.int(),
  time: z
    .int()
    .min(0)
    .max(2 ** 36),
  segments: z.array(z.unknown()),
  friend: person,
  group_member: person,
});
export type MilkyMessage = z.infer<typeof messageSchema>;

/** The file that a private message consists of. It also comes as an event, and both get its id as their key. */
export function privateFileOf({
  message_scene,
  segments,
}: MilkyMessage): z.infer<typeof fileSchema> | undefined {
  const isAlone = message_scene === "friend" && segments.length === 1;
  return isAlone ? fileSegment.safeParse(segments[0]).data?.data : undefined;
}

export function postOf(message: MilkyMessage): Pick<QqMessage, "peer" | "sender" | "segments"> {
  const peer = { scene: message.message_scene, id: message.peer_id };
  const sender = senderOf({ ...(message.group_member ?? message.friend), id: message.sender_id });
  return { peer, sender, segments: segmentsIn(message.segments, peer) };
}

export function messageOf(message: MilkyMessage, self: number): QqMessage {
  const { message_scene, message_seq, time } = message;
  const file = privateFileOf(message);
  return {
    ...postOf(message),
    self,
    time,
    id: String(message_seq),
    key: file ? `file:${file.file_id}` : `${message_scene}:${message_seq}`,
    // A temporary chat shares its session with the friend's chat, but not its numbers.
    sequence: message_scene === "temp" ? undefined : message_seq,
  };
}
