import { explain, NahidaError } from "nahida-sdk";
import type { Context } from "./config.ts";

/** How each format starts. Channels choose a file's form by its extension, so that has to be true. */
const FORMATS = {
  image: { png: /^\x89PNG/, jpg: /^\xff\xd8\xff/, webp: /^RIFF.{4}WEBP/s },
  audio: { ogg: /^OggS/, mp3: /^(ID3|\xff[\xe0-\xff])/ },
  video: { mp4: /^.{4}ftyp/s },
};

/** Sends what was made to the chat, and returns what to tell the model. */
export async function deliver(
  { kind, name, bytes }: { kind: keyof typeof FORMATS; name: string; bytes: Uint8Array },
  { sending }: Context,
): Promise<string> {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  const [extension] = Object.entries(FORMATS[kind]).find(([, pattern]) => pattern.test(start)) ?? [];
  if (!extension) throw new NahidaError(`What came back is no ${kind} in a known format.`);
  const { id, form } = await sending
    .sendFile({ name: `${name}.${extension}`, bytes })
    .catch((cause: unknown) => {
      throw new NahidaError(`The ${name} was made, but could not be sent. ${explain(cause)}`, { cause });
    });
  return `${form ? `Sent to the chat (${form})` : "On its way to the chat"}, and kept as ${id}. Do not send it again.`;
}
