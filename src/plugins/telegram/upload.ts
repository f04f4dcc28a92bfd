import { InputFile } from "grammy/web";
import { ChannelError, type Chat, type OutgoingFile } from "nahida-sdk";
import { type Context, callChat, isRefusal } from "./api.ts";
import { mutePlainText } from "./mentions.ts";

type Form = "photo" | "voice" | "audio" | "video" | "document";

const MB = 1024 * 1024;
const MAX_PHOTO_BYTES = 10 * MB;
const MAX_BYTES = 50 * MB;
const TIMEOUT_SECONDS = 300;

/** Only the formats that Telegram's apps show or play in place. A GIF would stand still as a photo. */
function formOf({ name, mime, bytes }: OutgoingFile): Form {
  if (/^image\/(?:jpeg|png|webp)$/.test(mime)) return bytes.length <= MAX_PHOTO_BYTES ? "photo" : "document";
  if (/^audio\/(?:ogg|opus)$/.test(mime) || /\.ogg$/i.test(name)) return "voice";
  if (/^audio\/(?:mpeg|mp4)$/.test(mime) || /\.m4a$/i.test(name)) return "audio";
  return mime === "video/mp4" ? "video" : "document";
}

async function upload(form: Form, chat: Chat, file: OutgoingFile, context: Context): Promise<{ form: Form }> {
  // grammY writes the name into a header with no quotes around it.
  const input = new InputFile(file.bytes, file.name.replace(/[\p{Cc};"\\]/gu, "_"));
  const caption = file.caption && chat.kind === "group" ? mutePlainText(file.caption) : file.caption;
  await callChat<unknown>(
    chat,
    context,
    (api, place) => {
      const message = { ...place, caption };
      switch (form) {
        case "photo":
          return api.sendPhoto({ ...message, photo: input });
        case "voice":
          return api.sendVoice({ ...message, voice: input });
        case "audio":
          return api.sendAudio({ ...message, audio: input });
        case "video":
          return api.sendVideo({ ...message, video: input, supports_streaming: true });
        case "document":
          return api.sendDocument({ ...message, document: input });
      }
    },
    TIMEOUT_SECONDS,
  );
  return { form };
}

export async function sendFile(chat: Chat, file: OutgoingFile, context: Context): Promise<{ form: Form }> {
  if (file.bytes.length > MAX_BYTES) {
    throw new ChannelError("Telegram lets a bot send files of up to 50 MB.", { permanent: true });
  }
  const form = formOf(file);
  try {
    return await upload(form, chat, file, context);
  } catch (error) {
    // A person can refuse voice messages, and a group can allow documents but not photos.
    if (form === "document" || !isRefusal(error, 400) || isRefusal(error, 400, /upgraded|not found/i))
      throw error;
    context.log.warn("telegram.form_refused", { form, error });
    return upload("document", chat, file, context);
  }
}
