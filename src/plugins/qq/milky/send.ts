import { ChannelError, type Sent } from "nahida-sdk";
import * as z from "zod";
import { QqDoubt } from "../errors.ts";
import { type DataUri, type Outgoing, type Peer, SECONDS, secondsToSend, target } from "../protocol.ts";
import { callApi, MilkyBreak, MilkyDelay, MilkySilence } from "./client.ts";
import type { Context } from "./config.ts";
import { historyPage } from "./history.ts";
import { segmentsIn } from "./messages.ts";

/** How long a server gets to finish a send whose connection broke. */
const SETTLE_MS = 1000;
/** The two machines' clocks may differ by this much. */
const RECENT_SECONDS = 120;

const loginSchema = z.object({ uin: z.int(), nickname: z.string() });
/** An answer of `ok` is a success, whatever else it holds. */
const sentSchema = z.object({ message_seq: z.int().optional() }).catch({});

interface Call {
  action: string;
  input: object;
  seconds: number;
  words: string;
  after?: number;
}

export async function login(context: Context): Promise<{ id: number; name: string }> {
  const { uin, nickname } = await callApi(context, "get_login_info", {}, loginSchema, SECONDS.asking);
  return { id: uin, name: nickname };
}

/**
 * Learns what became of a send that got no answer. The outbox tries again if
 * the server was down or the chat's history lacks the `words`. Where nothing tells, the send is given up.
 */
async function settle(
  silence: MilkySilence,
  peer: Peer,
  { words, after = 0 }: Call,
  context: Context,
): Promise<Sent> {
  const self = await login(context).catch(() => undefined);
  if (!self && !(silence instanceof MilkyBreak))
    throw new ChannelError(silence.message, { fix: silence.fix });
  const doubt = new QqDoubt(`${silence.message} It may have arrived, so it is not sent again.`);
  if (!self || words === "" || silence instanceof MilkyDelay) throw doubt;

  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  const latest = await historyPage(peer, { limit: 30, seconds: SECONDS.asking }, context).catch(() => {
    throw doubt;
  });
  const own = latest.findLast(({ sender_id, message_seq, time, segments }) => {
    const said = segmentsIn(segments).map((segment) => (segment.type === "text" ? segment.text : ""));
    const isRecent = message_seq > after && Date.now() / 1000 - time < RECENT_SECONDS;
    return sender_id === self.id && isRecent && squeezed(said) === words;
  });
  if (!own) throw new ChannelError(`${silence.message} It did not arrive.`);
  return { sequence: own.message_seq };
}

/** QQ adds and trims spaces around mentions. */
function squeezed(texts: string[]): string {
  return texts.join("").replace(/\s+/g, "");
}

async function deliver(peer: Peer, call: Call, context: Context): Promise<Sent> {
  try {
    const input = { ...target(peer), ...call.input };
    return { sequence: (await callApi(context, call.action, input, sentSchema, call.seconds)).message_seq };
  } catch (error) {
    if (error instanceof MilkySilence) return settle(error, peer, call, context);
    throw error;
  }
}

export function send(peer: Peer, message: Outgoing[], context: Context, after?: number): Promise<Sent> {
  const action = peer.scene === "group" ? "send_group_message" : "send_private_message";
  const words = squeezed(message.map(({ type, data }) => (type === "text" ? data.text : "")));
  return deliver(
    peer,
    { action, input: { message }, seconds: secondsToSend(message), words, after },
    context,
  );
}

export async function upload(
  peer: Peer,
  file: { name: string; uri: DataUri },
  context: Context,
): Promise<void> {
  const action = peer.scene === "group" ? "upload_group_file" : "upload_private_file";
  const input = { file_uri: file.uri, file_name: file.name };
  await deliver(peer, { action, input, seconds: SECONDS.uploading, words: "" }, context);
}
