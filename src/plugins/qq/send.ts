import {
  type Bundle,
  ChannelError,
  type Chat,
  type OutgoingFile,
  type Part,
  type PluginContext,
  type Sent,
} from "nahida-sdk";
import type { SharedConfig } from "./config.ts";
import { QqDoubt, QqRefusal } from "./errors.ts";
import { segmentsOf, textSegment } from "./outgoing.ts";
import { type MediaType, type Outgoing, type Protocol, peerOf } from "./protocol.ts";

/** A file travels as base64 inside JSON, in several copies, and has to fit in memory and in one RPC. */
const MAX_FILE_BYTES = 10_000_000;
/** QQ's own clients forward no more at once. */
const MAX_BUNDLED = 100;

const FORMS: { names: RegExp; type: MediaType; form: string }[] = [
  { names: /\.(?:jpe?g|png|gif|webp)$/i, type: "image", form: "picture" },
  { names: /\.(?:silk|amr|wav|mp3)$/i, type: "record", form: "voice message" },
  { names: /\.mp4$/i, type: "video", form: "video" },
];

export async function sendPart<Config extends SharedConfig>(
  protocol: Protocol<Config>,
  chat: Chat,
  part: Part,
  context: PluginContext<Config>,
): Promise<Sent> {
  const peer = peerOf(chat);
  const segments: Outgoing[] = segmentsOf(part, chat.kind === "group" ? ["mention", "face"] : ["face"]);
  if (part.replyTo) segments.unshift({ type: "reply", data: { message_seq: Number(part.replyTo) } });
  try {
    return await protocol.send(peer, segments, context, part.after);
  } catch (error) {
    // The quoted message may be recalled, the member gone, or faces unsupported.
    if (!(error instanceof QqRefusal) || segments.every(({ type }) => type === "text")) throw error;
    context.log.warn("qq.sent_plain", { error });
    return protocol.send(peer, segmentsOf(part, []), context, part.after);
  }
}

export function wantsBundle({ parts }: Bundle, { bundleOverChars }: SharedConfig): boolean {
  const length = parts.reduce((sum, { text }) => sum + text.length, 0);
  return bundleOverChars > 0 && length > bundleOverChars && parts.length <= MAX_BUNDLED;
}

/** A merged forward stands alone, so it quotes nothing, and a mention in it would notify nobody. */
export async function sendBundle<Config extends SharedConfig>(
  protocol: Protocol<Config>,
  chat: Chat,
  { parts }: Bundle,
  context: PluginContext<Config>,
): Promise<Sent> {
  const self = await protocol.login(context).catch((error: unknown) => {
    // Nothing has been sent, so the parts must still follow.
    throw error instanceof QqDoubt ? new QqRefusal(error.message) : error;
  });
  const messages = parts.map((part) => ({
    user_id: self.id,
    sender_name: self.name,
    segments: segmentsOf(part, []),
  }));
  return protocol.send(peerOf(chat), [{ type: "forward", data: { messages } }], context);
}

export async function sendFile<Config extends SharedConfig>(
  protocol: Protocol<Config>,
  chat: Chat,
  { name, bytes, caption }: OutgoingFile,
  context: PluginContext<Config>,
): Promise<Sent & { form: string }> {
  if (bytes.length > MAX_FILE_BYTES)
    throw new ChannelError(`A file for QQ may have ${MAX_FILE_BYTES} bytes at most.`, { permanent: true });
  const peer = peerOf(chat);
  const uri = `base64://${bytes.toBase64()}` as const;
  const best = FORMS.find(({ names }) => names.test(name));
  let sent: (Sent & { form: string }) | undefined;
  try {
    if (best) {
      const { sequence } = await protocol.send(peer, [{ type: best.type, data: { uri } }], context);
      sent = { sequence, form: best.form };
    }
  } catch (error) {
    if (!(error instanceof QqRefusal)) throw error;
    context.log.warn("qq.sent_as_file", { error });
  }
  if (!sent) await protocol.upload(peer, { name, uri }, context);

  // The file has arrived, and a failure from here on would send it again.
  if (caption?.trim()) {
    await protocol
      .send(peer, [textSegment(caption)], context)
      .catch((error: unknown) => context.log.warn("qq.caption_unsent", { error }));
  }
  return sent ?? { form: best ? `file, since QQ refused it as a ${best.form}` : "file" };
}
