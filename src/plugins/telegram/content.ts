import { richMessageText } from "./rich/reading.ts";
import type { Content, Entity } from "./update-schema.ts";

export function wordsOf(content: Content): { text: string; entities: Entity[] } {
  if (content.rich_message) return { text: richMessageText(content.rich_message), entities: [] };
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
    if (type !== "text_link" || !url || offset < position || length < 0) continue;
    result += text.slice(position, offset + length);
    if (text.slice(offset, offset + length) !== url) result += ` (${url})`;
    position = offset + length;
  }
  return result + text.slice(position);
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
  if (audio) return label("audio", audio.title ?? audio.file_name, audio.performer, seconds(audio));
  if (video) return label("video", seconds(video));
  if (video_note) return label("video message", seconds(video_note));
  if (document) return label("file", document.file_name);
  if (location) return label("location", venue?.title, venue?.address, location.latitude, location.longitude);
  if (contact)
    return label("contact", [contact.first_name, contact.last_name].join(" ").trim(), contact.phone_number);
  if (poll) return label("poll", poll.question, poll.options?.map((option) => option.text).join(" / "));
  if (dice) return label("dice", dice.emoji, dice.value);
  if (content.paid_media) return label("paid media");
  if (content.story) return label("story");
  if (content.game) return label("game");
  if (content.checklist) return label("checklist");
  return undefined;
}
