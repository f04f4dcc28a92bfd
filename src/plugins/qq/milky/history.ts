import * as z from "zod";
import type { Peer } from "../protocol.ts";
import { callApi } from "./client.ts";
import type { Context } from "./config.ts";
import { type MilkyMessage, messageSchema } from "./messages.ts";

const PAGE = 30;

const pageSchema = z.object({ messages: z.array(messageSchema.optional().catch(undefined)) });

/** Up to `limit` messages, back from `start` or from the newest. Lagrange.Milky needs a `start`. */
export async function historyPage(
  peer: Peer,
  { start, limit, seconds }: { start?: number; limit: number; seconds?: number },
  context: Context,
): Promise<MilkyMessage[]> {
  const input = { message_scene: peer.scene, peer_id: peer.id, start_message_seq: start, limit };
  const { messages } = await callApi(context, "get_history_messages", input, pageSchema, seconds);
  return messages.filter((message) => message !== undefined);
}

/**
 * The messages among the last `limit` numbers of a gap, oldest first. It pages by number, since
 * Lagrange.Milky gives no `next_message_seq` and one message more than was asked for.
 */
export async function messagesBetween(
  peer: Peer,
  gap: { after: number; before: number; limit: number },
  context: Context,
): Promise<MilkyMessage[]> {
  const after = Math.max(gap.after, gap.before - 1 - gap.limit);
  const found = new Map<number, MilkyMessage>();
  for (let start = gap.before - 1; start > after; start -= PAGE) {
    for (const message of await historyPage(peer, { start, limit: Math.min(PAGE, start - after) }, context)) {
      if (after < message.message_seq && message.message_seq < gap.before)
        found.set(message.message_seq, message);
    }
  }
  return [...found.values()].sort((a, b) => a.message_seq - b.message_seq);
}
