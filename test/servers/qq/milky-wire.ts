import { bytesOf, type Piece, Refused } from "./world.ts";

const segment = (type: string, data: object) => ({ type, data });

/** Pieces as incoming segments. Lagrange.Milky leaves out fields that Milky 1.2 added. */
export function segmentsOf(world, dialect: string, pieces: Piece[]): object[] {
  return pieces.flatMap((piece) => {
    if (typeof piece === "string") return segment("text", { text: piece });
    if (piece.raw) return piece.raw;
    if (piece.at === "all") return segment("mention_all", {});
    if (piece.at) return segment("mention", { user_id: piece.at, name: `User ${piece.at}` });
    if (piece.face) return segment("face", { face_id: piece.face, is_large: false });
    if (piece.card) return segment("light_app", { app_name: "card", json_payload: piece.card });
    if (piece.reply) {
      const { seq, from, name, time, pieces } = piece.reply;
      if (dialect === "lagrange") return segment("reply", { message_seq: seq });
      const segments = segmentsOf(world, dialect, pieces);
      const sender_name = dialect === "yogurt" ? name : undefined;
      return segment("reply", { message_seq: seq, sender_id: from, sender_name, time, segments });
    }
    const id = world.idOf(piece);
    const stored = { resource_id: id, temp_url: piece.temp_url ?? world.expiredUrl };
    const size = { width: 1, height: 1 };
    if (piece.image) return segment("image", { ...stored, ...size, summary: "[图片]", sub_type: "normal" });
    if (piece.voice) return segment("record", { ...stored, duration: 3 });
    if (piece.video) return segment("video", { ...stored, ...size, duration: 3 });
    if (piece.file) {
      if (dialect === "lagrange") return [];
      const file_hash = dialect === "yogurt" ? `hash-${id}` : undefined;
      return segment("file", { file_id: id, file_name: piece.name, file_size: piece.file.length, file_hash });
    }
    if (dialect === "lagrange") return segment("forward", { forward_id: id });
    const preview = piece.forward.slice(0, 4).map(([name]) => `${name}: …`);
    return segment("forward", { forward_id: id, title: "群聊的聊天记录", preview, summary: "查看转发消息" });
  });
}

export function messageOf(world, dialect: string, message) {
  const { group, peer, seq, from, time, name, role, temp } = message;
  const common = {
    peer_id: peer,
    message_seq: seq,
    sender_id: from,
    time,
    segments: segmentsOf(world, dialect, message.pieces),
  };
  const person = { user_id: from, nickname: name, sex: "unknown" };
  if (temp) return { ...common, message_scene: "temp" };
  if (!group) {
    const category = { category_id: 0, category_name: "我的好友" };
    return { ...common, message_scene: "friend", friend: { ...person, qid: "", remark: "", category } };
  }
  const texts = { group_name: "Group", remark: "", description: "", question: "", announcement: "" };
  const times = { join_time: 1, last_sent_time: time };
  return {
    ...common,
    message_scene: "group",
    group: { ...texts, group_id: group, member_count: 3, max_member_count: 200, created_time: 1 },
    group_member: { ...person, ...times, group_id: group, card: "", title: "", level: 1, role },
  };
}

/** Outgoing segments as pieces. */
export function piecesOf(world, dialect: string, chat: string, segments): Piece[] {
  return segments.map(({ type, data }) => {
    if (dialect === "lagrange" && ["face", "video", "light_app"].includes(type))
      throw new Refused("failed", "Internal server error");
    if (type === "text") return data.text;
    if (type === "mention") return { at: data.user_id };
    if (type === "mention_all") return { at: "all" };
    if (type === "face") return { face: data.face_id };
    if (type === "light_app") return { card: data.json_payload };
    if (type === "reply")
      return { reply: world.find((message) => message.chat === chat && message.seq === data.message_seq) };
    if (type !== "forward") return { [type === "record" ? "voice" : type]: bytesOf(data.uri) };
    return {
      forward: data.messages.map(({ sender_name, segments }) => {
        if (segments.some((inner) => inner.type !== "text"))
          throw new Error("A forward holds more than text.");
        return [sender_name, ...piecesOf(world, dialect, chat, segments)];
      }),
    };
  });
}
