import type { InboundContext } from "nahida-sdk";
import * as z from "zod";
import { readEvent, receiveMembership, receiveMessage } from "../inbound.ts";
import { parseJson } from "../json.ts";
import { type Peer, senderOf } from "../protocol.ts";
import { shown } from "../segments.ts";
import type { Config } from "./config.ts";
import { content, integer, member, segmentsIn } from "./messages.ts";
import { protocol } from "./protocol.ts";

type Context = InboundContext<Config>;

const eventSchema = z.object({ post_type: z.string(), self_id: integer, notice_type: shown });
const common = z.object({
  time: z
    .int()
    .min(0)
    .max(2 ** 36),
  sub_type: shown,
  message_id: integer,
  user_id: integer,
  sender: member.nullish(),
  message: content,
});
const messageSchema = z.discriminatedUnion("message_type", [
  common.extend({ message_type: z.literal("private") }),
  common.extend({ message_type: z.literal("group"), group_id: integer }),
]);
const memberSchema = z.object({ group_id: integer, user_id: integer });

async function receivePost(
  event: z.infer<typeof messageSchema>,
  self: number,
  context: Context,
): Promise<void> {
  const { time, sub_type, message_id, user_id } = event;
  // Ids are 32-bit hashes, and can come again.
  const key = `${message_id}:${time}`;
  if (sub_type === "anonymous" || sub_type === "notice")
    return context.log.info("update.ignored", { key, reason: "It is anonymous, or from QQ itself." });
  const peer: Peer =
    event.message_type === "group"
      ? { scene: "group", id: event.group_id }
      : { scene: "friend", id: user_id };
  const sender = senderOf({ ...event.sender, id: user_id });
  const segments = segmentsIn(event.message, peer);
  await receiveMessage(
    protocol,
    { self, peer, key, id: String(message_id), time, sender, segments },
    context,
  );
}

export async function receiveFrame(frame: string, context: Context): Promise<void> {
  const json = parseJson(frame);
  const event = readEvent(eventSchema, json, context);
  if (!event) return;
  const { post_type, self_id: self, notice_type } = event;

  if (post_type === "message") {
    const message = readEvent(messageSchema, json, context);
    if (message) await receivePost(message, self, context);
  } else if (notice_type === "group_increase" || notice_type === "group_decrease") {
    const notice = readEvent(memberSchema, json, context);
    if (!notice) return;
    const type = notice_type === "group_increase" ? "joined" : "left";
    await receiveMembership(
      protocol.id,
      { type, self, group: notice.group_id, user: notice.user_id },
      context,
    );
  } else if (notice_type === "bot_offline") {
    context.log.error("qq.offline", { fix: "Log in on the OneBot server." });
  } else {
    const kind = (notice_type ?? post_type).slice(0, 64);
    context.log.debug("update.ignored", { kind, reason: "The bot does not read this kind." });
  }
}
