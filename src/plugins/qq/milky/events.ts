import type { Chat, InboundContext, IncomingMessage } from "nahida-sdk";
import * as z from "zod";
import { incomingOf, readEvent, reasonToIgnore, receiveMembership, receiveMessage } from "../inbound.ts";
import { parseJson } from "../json.ts";
import { peerOf, senderOf } from "../protocol.ts";
import { shown } from "../segments.ts";
import type { Config, Context } from "./config.ts";
import { messagesBetween } from "./history.ts";
import { fileIn, fileSchema, messageOf, messageSchema, privateFileOf } from "./messages.ts";
import { protocol } from "./protocol.ts";

const eventSchema = z.object({
  event_type: z.string(),
  self_id: z.int(),
  time: messageSchema.shape.time,
  data: z.unknown(),
});
const uploadSchema = fileSchema.extend({ user_id: z.int(), is_self: z.boolean() });
const memberSchema = z.object({ group_id: z.int(), user_id: z.int() });
const offlineSchema = z.object({ reason: shown });

export async function receiveEvent(body: string, context: InboundContext<Config>): Promise<void> {
  const event = readEvent(eventSchema, parseJson(body), context);
  if (!event) return;
  const { event_type: kind, self_id: self, time, data } = event;

  if (kind === "message_receive") {
    const message = readEvent(messageSchema, data, context);
    if (!message) return;
    const file = privateFileOf(message);
    // A download needs the hash, which LLBot gives only in the other event.
    if (file && !file.file_hash)
      context.log.info("update.ignored", { reason: "The file is taken from friend_file_upload." });
    else await receiveMessage(protocol, messageOf(message, self), context);
  } else if (kind === "friend_file_upload") {
    const file = readEvent(uploadSchema, data, context);
    if (!file) return;
    const peer = { scene: "friend", id: file.user_id } as const;
    const sender = senderOf({ id: file.is_self ? self : file.user_id });
    const message = { self, peer, sender, time, key: `file:${file.file_id}`, segments: [fileIn(peer, file)] };
    await receiveMessage(protocol, message, context);
  } else if (kind === "group_member_increase" || kind === "group_member_decrease") {
    const member = readEvent(memberSchema, data, context);
    if (!member) return;
    const type = kind === "group_member_increase" ? "joined" : "left";
    await receiveMembership(
      protocol.id,
      { type, self, group: member.group_id, user: member.user_id },
      context,
    );
  } else if (kind === "bot_offline") {
    context.log.error("qq.offline", {
      ...offlineSchema.safeParse(data).data,
      fix: "Log in on the Milky server.",
    });
  } else {
    context.log.debug("update.ignored", {
      kind: kind.slice(0, 64),
      reason: "The bot does not read this kind.",
    });
  }
}

export async function backfill(
  chat: Chat,
  gap: { after: number; before: number; limit: number },
  context: Context,
): Promise<IncomingMessage[]> {
  const [self, missed] = await Promise.all([
    protocol.login(context),
    messagesBetween(peerOf(chat), gap, context),
  ]);
  return missed
    .map((message) => messageOf(message, self.id))
    .filter((message) => reasonToIgnore(message, context.config) === undefined)
    .map((message) => incomingOf(protocol.id, message));
}
