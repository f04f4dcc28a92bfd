import * as z from "zod";
import { QqRefusal } from "../errors.ts";
import { type Outgoing, type Protocol, SECONDS, secondsToSend, senderOf, target } from "../protocol.ts";
import { callAction } from "./client.ts";
import type { Config } from "./config.ts";
import { download } from "./download.ts";
import { content, forwardedIn, integer, member, segmentsIn } from "./messages.ts";

const loginSchema = z.object({ user_id: integer, nickname: z.string() });
const quotedSchema = z.object({
  message_type: z.string(),
  target_id: integer.optional().catch(undefined),
  self_id: integer.optional(),
  group_id: integer.nullish(),
  sender: member.extend({ user_id: integer }),
  message: content,
});
/** The specification says `message`. NapCat and LLBot say `messages`. */
const forwardSchema = z.union([
  z.object({ messages: z.array(z.unknown()) }).transform(({ messages }) => messages),
  z.object({ message: z.array(z.unknown()) }).transform(({ message }) => message),
]);
const anything = z.unknown();

/** Always the array format, in which text that looks like a CQ code stays text. */
function toOneBot({ type, data }: Outgoing): object[] {
  switch (type) {
    case "text":
      return [{ type, data }];
    case "mention":
      return [{ type: "at", data: { qq: String(data.user_id) } }];
    case "mention_all":
      return [{ type: "at", data: { qq: "all" } }];
    case "face":
      return [{ type, data: { id: data.face_id } }];
    case "reply":
      return [{ type, data: { id: String(data.message_seq) } }];
    case "light_app":
      return [{ type: "json", data: { data: data.json_payload } }];
    case "forward":
      return data.messages.map(({ user_id, sender_name, segments }) => {
        // The specification's names, and go-cqhttp's, which LLBot reads.
        const author = { user_id: `${user_id}`, nickname: sender_name, uin: `${user_id}`, name: sender_name };
        return { type: "node", data: { ...author, content: segments.flatMap(toOneBot) } };
      });
    default:
      return [{ type, data: { file: data.uri } }];
  }
}

export const protocol: Protocol<Config> = {
  id: "onebot",
  download,
  async login(context) {
    const { user_id, nickname } = await callAction(
      context,
      "get_login_info",
      {},
      loginSchema,
      SECONDS.asking,
    );
    return { id: user_id, name: nickname };
  },
  async send(peer, segments, context) {
    const to = peer.scene === "group" ? "group" : "private";
    const converted = segments.flatMap(toOneBot);
    const [action, params] =
      segments[0]?.type === "forward"
        ? [`send_${to}_forward_msg`, { messages: converted }]
        : [`send_${to}_msg`, { message: converted }];
    await callAction(context, action, { ...target(peer), ...params }, anything, secondsToSend(segments));
    // A message's id here is a hash, and gives no order.
    return {};
  },
  async upload(peer, { name, uri }, context) {
    const action = peer.scene === "group" ? "upload_group_file" : "upload_private_file";
    await callAction(context, action, { ...target(peer), file: uri, name }, anything, SECONDS.uploading);
  },
  async message(peer, id, context) {
    const quoted = await callAction(
      context,
      "get_msg",
      { message_id: Number(id) },
      quotedSchema,
      SECONDS.asking,
    );
    const { message_type, group_id, sender, self_id, target_id, message } = quoted;
    const isOursToThem = async (): Promise<boolean> =>
      sender.user_id === (self_id ?? (await protocol.login(context)).id) &&
      (target_id ?? peer.id) === peer.id;
    // Ids are shared by all chats, and LLBot makes one up for a message that it cannot find.
    const isHere =
      peer.scene === "group"
        ? message_type === "group" && (group_id ?? peer.id) === peer.id
        : message_type === "private" && (sender.user_id === peer.id || (await isOursToThem()));
    if (!isHere) throw new QqRefusal("OneBot gave a message of another chat.");
    return { sender: senderOf({ ...sender, id: sender.user_id }), segments: segmentsIn(message, peer) };
  },
  forward: async (id, context) =>
    forwardedIn(await callAction(context, "get_forward_msg", { id }, forwardSchema)),
};
