import type { Attachment } from "nahida-sdk";
import type { Content, StoredFile } from "./update-schema.ts";

const MAX_PHOTO_BYTES = 4 * 1024 * 1024;
/** The formats that models read. */
const IMAGE_TYPE = /^image\/(?:jpeg|png|webp|gif)$/;

function attach(kind: Attachment["kind"], file: StoredFile, name?: string): Attachment {
  return { kind, ref: file.file_id, bytes: file.file_size, name: file.file_name ?? name };
}

/** Transcription APIs go by the extension, and not all of them know Telegram's own `.oga`. */
function soundExtension({ mime_type = "" }: StoredFile): string {
  if (/mpeg|mp3/.test(mime_type)) return "mp3";
  return /mp4|m4a/.test(mime_type) ? "m4a" : "ogg";
}

/** The file that a message holds, if it is one that can be of use. */
export function attachmentOf(content: Content): Attachment | undefined {
  const { photo, sticker, voice, video_note, audio, document } = content;
  if (photo) {
    const sizes = photo.toSorted((a, b) => (a.width ?? 0) - (b.width ?? 0));
    const size = sizes.findLast(({ file_size = 0 }) => file_size <= MAX_PHOTO_BYTES) ?? sizes[0];
    return size && attach("image", size);
  }
  if (sticker) return sticker.is_animated || sticker.is_video ? undefined : attach("image", sticker);
  if (voice) return attach("speech", voice, `voice.${soundExtension(voice)}`);
  if (video_note) return attach("speech", video_note, "video-note.mp4");
  if (audio) return attach("file", audio, `audio.${soundExtension(audio)}`);
  // An animation comes with a `document` too.
  const video = content.video ?? content.animation;
  if (video) return attach("video", video, "video.mp4");
  return document && attach(IMAGE_TYPE.test(document.mime_type ?? "") ? "image" : "file", document);
}
