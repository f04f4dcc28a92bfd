import * as z from "zod";
import { json, serve } from "./server.ts";

export const VOICE = "aVoiceOfTwentyLetter";
export const SOUNDS = {
  opus_48000_64: Buffer.from("OggS and some sound"),
  mp3_44100_128: Buffer.from("ID3 and some sound"),
};

const REQUESTS = {
  [`/v1/text-to-speech/${VOICE}`]: z.strictObject({
    text: z.string().min(1).max(10_000),
    model_id: z.enum(["eleven_flash_v2_5", "eleven_multilingual_v2"]),
  }),
  "/v1/music": z.strictObject({
    prompt: z.string().min(1),
    model_id: z.enum(["music_v2", "music_v2_5"]),
    music_length_ms: z.int().min(3000).max(600_000).optional(),
    force_instrumental: z.boolean().optional(),
  }),
};

export const elevenlabsError = (code, status, message, data) =>
  json(code, { detail: { status, message, data } });

/** ElevenLabs' speech and music, as `@elevenlabs/elevenlabs-js` 2.77 calls them. */
export function startElevenlabsServer(key) {
  return serve(({ method, path, query, headers, body }) => {
    if (headers["xi-api-key"] !== key) return elevenlabsError(401, "invalid_api_key", "Invalid API key");
    if (method !== "POST" || !REQUESTS[path]) return json(404, { detail: "Not Found" });
    const sound = SOUNDS[query.output_format];
    if (!sound) return elevenlabsError(403, "invalid_output_format", "Invalid output format");
    const { error } = REQUESTS[path].safeParse(body);
    if (!error) return new Response(sound);
    const detail = error.issues.map(({ path, message, code }) => ({
      loc: ["body", ...path],
      msg: message,
      type: code,
    }));
    return json(422, { detail });
  });
}
