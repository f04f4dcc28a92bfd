import * as z from "zod";
import { bytesOf, type Piece, SELF } from "./world.ts";

const segment = (type: string, data: object) => ({ type, data });
const escaped = (text, marks) =>
  String(text).replace(marks, (mark) => (mark === "&" ? "&amp;" : `&#${mark.charCodeAt(0)};`));

export function cqString(segments): string {
  const code = ({ type, data }) => {
    const pairs = Object.entries(data).map(([key, value]) => `,${key}=${escaped(value, /[&[\],]/g)}`);
    return `[CQ:${type}${pairs.join("")}]`;
  };
  return segments
    .map((one) => (one.type === "text" ? escaped(one.data.text, /[&[\]]/g) : code(one)))
    .join("");
}

function segmentsOf(world, dialect: string, pieces: Piece[], isForwarded = false): object[] {
  return pieces.map((piece) => {
    if (typeof piece === "string") return segment("text", { text: piece });
    if (piece.raw) return piece.raw;
    if (piece.at) return segment("at", { qq: String(piece.at) });
    if (piece.face) return segment("face", { id: piece.face });
    if (piece.card) return segment("json", { data: piece.card });
    if (piece.reply) return segment("reply", { id: String(piece.reply.id) });
    const id = world.idOf(piece);
    if (piece.file)
      return segment("file", { file: piece.name, file_id: id, file_size: `${piece.file.length}` });
    if (piece.forward && isForwarded && dialect === "napcat")
      return segment("forward", {
        id: "7400000000000000000",
        content: forwardOf(world, dialect, piece).messages,
      });
    if (piece.forward) return segment("forward", { id });
    const type = piece.image ? "image" : piece.voice ? "record" : "video";
    return segment(type, { file: id, url: world.expiredUrl });
  });
}

/** The data of `get_forward_msg`, in which each dialect differs. */
export function forwardOf(world, dialect: string, { forward }: Piece) {
  const messages = forward.map(([nickname, ...pieces]) => {
    const segments = segmentsOf(world, dialect, pieces, true);
    if (dialect === "standard") return segment("node", { user_id: "10009", nickname, content: segments });
    const sender = { user_id: 10_009, nickname };
    return { sender, time: 1, [dialect === "llbot" ? "content" : "message"]: segments };
  });
  return dialect === "standard" ? { message: messages } : { messages };
}

/** `standard` keeps to the specification, and uses its string format. */
export function eventOf(world, dialect: string, { id, time, from, name, role, group, pieces, sub_type }) {
  const segments = segmentsOf(world, dialect, pieces);
  return {
    time,
    self_id: SELF,
    post_type: from === SELF && dialect === "napcat" ? "message_sent" : "message",
    message_type: group ? "group" : "private",
    sub_type: sub_type ?? (group ? "normal" : "friend"),
    message_id: id,
    group_id: group,
    user_id: from,
    message: dialect === "standard" ? cqString(segments) : segments,
    raw_message: cqString(segments),
    font: 14,
    sender: { user_id: from, nickname: name, ...(group && { card: "", role }) },
  };
}

// The specification gives every value of a segment as a string.
const digits = z.string().regex(/^-?\d+$/);
const kind = (type, data) => z.strictObject({ type: z.literal(type), data: z.strictObject(data) });
const text = kind("text", { text: z.string() });
export const outgoing = z.array(
  z.discriminatedUnion("type", [
    text,
    kind("at", { qq: digits.or(z.literal("all")) }),
    kind(["face", "reply"], { id: digits }),
    kind(["image", "record", "video"], { file: z.string() }),
    kind("json", { data: z.string() }),
  ]),
);
export const nodes = z.array(
  kind("node", {
    user_id: digits,
    nickname: z.string(),
    uin: digits,
    name: z.string(),
    content: z.array(text),
  }),
);

export function piecesOf(world, segments): Piece[] {
  return segments.map(({ type, data }) => {
    if (type === "text") return data.text;
    if (type === "at") return { at: Number(data.qq) || data.qq };
    if (type === "face") return { face: data.id };
    if (type === "json") return { card: data.data };
    if (type === "reply") return { reply: world.find(({ id }) => id === Number(data.id)) };
    return { [type === "record" ? "voice" : type]: bytesOf(data.file) };
  });
}
