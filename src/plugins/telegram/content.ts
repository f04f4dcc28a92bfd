import type { Attachment } from "nahida-sdk";
import type { Content, Entity } from "./update-schema.ts";

const MAX_IMAGE_BYTES = 4 * 1024 * 1024;
/** The formats that models read. */
const IMAGE_TYPE = /^image\/(?:jpeg|png|webp|gif)$/;

export function wordsOf(content: Content): { text: string; entities: Entity[] } {
  return content.text === undefined
    ? { text: content.caption ?? "", entities: content.caption_entities ?? [] }
    : { text: content.text, entities: content.entities ?? [] };
}

/** The text or caption from `start` on, with the address of each link after its label. */
export function textOf(content: Content, start = 0): string {
  const { text, entities } = wordsOf(content);
  let result = "";
  let position = start;
  for (const { type, url, offset, length } of entities) {
    if (type !== "text_link" || !url || offset < position) continue;
    result += text.slice(position, offset + length);
    if (text.slice(offset, offset + length) !== url) result += ` (${url})`;
    position = offset + length;
  }
  return result + text.slice(position);
}

export function imageOf({ photo, document, animation }: Content): Attachment | undefined {
  // An animation comes with a `document` too.
  const isImageFile = document && !animation && IMAGE_TYPE.test(document.mime_type ?? "");
  const sizes = isImageFile ? [document] : photo?.toSorted((a, b) => (a.width ?? 0) - (b.width ?? 0));
  const file = sizes?.findLast((size) => (size.file_size ?? 0) <= MAX_IMAGE_BYTES);
  return file && { kind: "image", ref: file.file_id, bytes: file.file_size };
}

function label(kind: string, ...details: (string | number | undefined)[]): string {
  const known = details.filter((detail) => detail !== undefined && detail !== "").join(", ");
  return known ? `[${kind}: ${known.replace(/\s+/g, " ")}]` : `[${kind}]`;
}

function seconds(recording: { duration?: number }): string | undefined {
  return recording.duration === undefined ? undefined : `${recording.duration} s`;
}

/** Names what a message holds besides words. A service message holds nothing. */
export function describeMedia(content: Content): string | undefined {
  const { sticker, voice, audio, video, video_note, document, venue, location, contact, poll, dice } =
    content;
  if (content.photo || content.live_photo) return label("photo");
  if (content.animation) return label("animation");
  if (sticker) return label("sticker", sticker.emoji);
  if (voice) return label("voice message", seconds(voice));
  if (audio) return label("audio", audio.title ?? audio.file_name, seconds(audio));
  if (video) return label("video", seconds(video));
  if (video_note) return label("video message", seconds(video_note));
  if (document) return label("file", document.file_name);
  if (location) return label("location", venue?.title, venue?.address, location.latitude, location.longitude);
  if (contact) return label("contact", contact.first_name, contact.phone_number);
  if (poll) return label("poll", poll.question);
  if (dice) return label("dice", dice.emoji, dice.value);
  if (content.paid_media) return label("paid media");
  if (content.story) return label("story");
  if (content.game) return label("game");
  if (content.checklist) return label("checklist");
  if (content.rich_message) return label("rich message");
  return undefined;
}
