import { imageDimensionsFromData } from "image-dimensions";
import { Upload } from "./multipart.ts";
import { type Content, type Payload, readText } from "./outgoing.ts";
import { badRequest, Refusal } from "./refusal.ts";

export const FORMS = ["photo", "voice", "audio", "video", "document"] as const;

export interface SentFile {
  form: (typeof FORMS)[number];
  name: string;
  bytes: Uint8Array;
}

const MB = 1024 * 1024;

function checkPhoto(bytes: Uint8Array): void {
  if (bytes.length > 10 * MB) throw badRequest(`file of size ${bytes.length} bytes is too big for a photo`);
  const size = imageDimensionsFromData(bytes);
  if (!size) throw badRequest("IMAGE_PROCESS_FAILED");
  const { width, height } = size;
  if (width + height > 10_000 || Math.max(width / height, height / width) > 20) {
    throw badRequest("PHOTO_INVALID_DIMENSIONS");
  }
}

export function readUpload(form: SentFile["form"], payload: Payload): Content {
  const upload = payload[form];
  if (upload === undefined) throw badRequest(`there is no ${form} in the request`);
  // Telegram would take a string for a file id, or for an address to fetch.
  if (!(upload instanceof Upload)) throw badRequest("wrong file identifier/HTTP URL specified");
  const { name, bytes } = upload;
  if (bytes.length === 0) throw badRequest("file must be non-empty");
  if (bytes.length > 50 * MB) throw new Refusal(413, "Request Entity Too Large");
  if (form === "photo") checkPhoto(bytes);

  const caption = payload.caption?.trim()
    ? readText({ text: payload.caption, parse_mode: payload.parse_mode })
    : { text: "", entities: [], mentions: [] };
  if ([...caption.text].length > 1024) throw badRequest("message caption is too long");
  return { ...caption, file: { form, name, bytes } };
}
