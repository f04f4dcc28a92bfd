import {
  type Attachment,
  explain,
  InputError,
  ModelError,
  type OutgoingFile,
  readBody,
  TimeoutError,
} from "nahida-sdk";
import type { StoredImage } from "../../../agent/entries.ts";
import { withFailover } from "../../../agent/failover.ts";
import { defuse, frameNote, imageNote } from "../../../agent/framing.ts";
import type { ChatFile } from "../../../api/routes/chat.ts";
import { head } from "../../../core/clip.ts";
import { withTimeout } from "../../../core/time.ts";
import { kindOfFile } from "../../../core/web-chat.ts";
import type { Bot } from "../../../host/bot.ts";
import { metered } from "../models/model-calls.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { NamedBytes } from "../storage/blobs.ts";
import { forHistory } from "./archive.ts";
import { documentText } from "./documents.ts";
import { keepImage } from "./images.ts";

const DOWNLOAD_SECONDS = 60;
/** How long a tool waits to hear that its file has arrived. */
const SENT_WITHIN_SECONDS = 40;
/** Speech is charged by its size where the provider reports no usage. A second is about 2 KB and 10 tokens. */
const BYTES_PER_SPEECH_TOKEN = 200;

/** The last segment of a name, without what could hide its extension. */
function plainName(name: string | undefined, kind: string): string {
  const last = name
    ?.split(/[\\/]/)
    .at(-1)
    ?.replace(/[\p{Cc}\p{Cf}]/gu, "")
    .trim();
  return last?.slice(-120).toWellFormed() || kind;
}

async function download(
  session: Session,
  bot: Bot,
  attachment: Attachment,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const { maxBytes } = bot.settings[attachment.kind === "image" ? "images" : "files"];
  const tooLarge = new InputError(`It is larger than ${maxBytes} bytes.`);
  if ((attachment.bytes ?? 0) > maxBytes) throw tooLarge;
  return session.callChannel(bot, { seconds: DOWNLOAD_SECONDS, signal }, async (channel, _, context) => {
    const bytes = await readBody(
      (await channel.download?.(attachment.ref, context)) ?? { body: null },
      maxBytes,
    );
    if (!bytes) throw tooLarge;
    return bytes;
  });
}

async function transcribe(
  session: Session,
  standing: Admitted,
  speech: NamedBytes,
  signal: AbortSignal,
): Promise<string> {
  const model = standing.bot.models.speech;
  if (!model) throw new InputError("No speech model is set up, so it cannot be heard.");
  const call = {
    standing,
    model,
    job: "speech",
    signal,
    tokens: Math.ceil(speech.bytes.length / BYTES_PER_SPEECH_TOKEN),
  } as const;
  const { text } = await withFailover([model], { retries: 1, signal, log: session.log }, () =>
    metered(session, call, (provider, context) => {
      if (!provider.transcribe) throw new ModelError("request", `${model.provider} does not transcribe.`);
      return provider.transcribe({ model: model.id, ...speech }, context);
    }),
  );
  return text;
}

/** Only our own words go into the history: any other error's may hold an address. */
function reasonFor(error: unknown, otherwise: string): string {
  return error instanceof InputError ? explain(error) : otherwise;
}

/** Keeps a file, and returns a note on it with whatever can be read of it. */
async function keepFile(
  session: Session,
  standing: Admitted,
  { kind, name, ref }: Attachment,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<string> {
  const { bot } = standing;
  const file = { name: plainName(name, kind), bytes };
  // A web chat has kept it since its upload.
  const id = session.feed ? ref : await session.blobs.put("file", file, bot.settings.files.chatBytes);
  const about = `The ${kind} ${JSON.stringify(defuse(file.name))} (${bytes.length} bytes) is kept as ${id}.`;
  if (kind === "video") return frameNote(`${about} You cannot watch it.`);
  try {
    if (kind === "file") session.taint();
    const text = await (kind === "speech"
      ? transcribe(session, standing, file, signal)
      : documentText(bytes));
    return `${frameNote(`${about} It says:`)}\n${await forHistory(session, bot, defuse(text))}`;
  } catch (error) {
    signal.throwIfAborted();
    session.log.warn("file.unread", { kind, error });
    return frameNote(`${about} ${reasonFor(error, "Its content could not be read.")}`);
  }
}

/** Stores what came with a message. What cannot be had becomes a note, and the turn goes on. */
export async function receiveAttachments(
  session: Session,
  standing: Admitted,
  attachments: Attachment[],
  signal: AbortSignal,
): Promise<{ images: StoredImage[]; notes: string[] }> {
  const { maxCount } = standing.bot.settings.images;
  const images: StoredImage[] = [];
  const notes: string[] = [];
  for (const attachment of attachments.slice(0, maxCount)) {
    const { kind } = attachment;
    try {
      const bytes = await download(session, standing.bot, attachment, signal);
      if (kind === "image")
        images.push(await keepImage(session, standing, bytes, { describe: false, signal }));
      else notes.push(await keepFile(session, standing, attachment, bytes, signal));
    } catch (error) {
      signal.throwIfAborted();
      if (kind === "image") session.state.images.degraded++;
      session.log.warn("attachment.unavailable", { kind, error });
      notes.push(
        frameNote(
          `The ${kind} that was sent is unavailable. ${reasonFor(error, "It could not be fetched.")}`,
        ),
      );
    }
  }
  if (attachments.length > maxCount)
    notes.push(frameNote(`Only ${maxCount} of its ${attachments.length} attachments were taken.`));
  return { images, notes };
}

/** Fetches an aside's attachment. An image comes back as a description, since a tool's result is text. */
export async function downloadAside(
  session: Session,
  standing: Admitted,
  id: string,
  signal: AbortSignal,
): Promise<string> {
  const attachment = session.asides.attachment(id);
  if (!attachment) throw new InputError("No recent message here has an attachment with that id.");
  const bytes = await download(session, standing.bot, attachment, signal).catch((error: unknown) => {
    throw new InputError(reasonFor(error, "It could not be fetched."), { cause: error });
  });
  if (attachment.kind !== "image") return keepFile(session, standing, attachment, bytes, signal);
  const describe = standing.bot.settings.images.fallback !== "off";
  return imageNote(await keepImage(session, standing, bytes, { describe, signal }), describe);
}

export async function keepUpload(session: Session, bot: Bot, given: NamedBytes): Promise<ChatFile> {
  const { bytes } = given;
  const name = plainName(given.name, "file");
  const id = await session.blobs.put("file", { name, bytes }, bot.settings.files.chatBytes);
  return { id, name, bytes: bytes.length, isImage: kindOfFile(name) === "image" };
}

export async function sendFile(
  session: Session,
  bot: Bot,
  { name, bytes, caption }: Omit<OutgoingFile, "mime">,
  signal: AbortSignal,
): Promise<{ id: string; form?: string }> {
  const { maxBytes, chatBytes } = bot.settings.files;
  if (!session.channel.item.sendFile) throw new InputError("This channel cannot send files.");
  if (bytes.length > maxBytes) throw new InputError(`A file may have ${maxBytes} bytes at most.`);
  const blob = await session.blobs.put("file", { name: plainName(name, "file"), bytes }, chatBytes);
  const sent = session.outbox.sendFile(blob, caption && head(bot.redact(caption), 1000));
  const form = await withTimeout(SENT_WITHIN_SECONDS, signal, () => sent).catch((error: unknown) => {
    if (!(error instanceof TimeoutError)) throw error;
    return undefined;
  });
  return { id: blob, form };
}
