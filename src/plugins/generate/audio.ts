import { InputError, type Tool } from "nahida-sdk";
import * as z from "zod";
import { bytesOf, callApi } from "./api.ts";
import type { Config, Context } from "./config.ts";
import { deliver } from "./deliver.ts";

const NAME = "ElevenLabs";
/** Ten minutes of it fit the 10 MB that QQ takes. */
const MP3 = "mp3_44100_128";
const OGG = "opus_48000_64";

async function record(name: string, path: string, body: object, context: Context): Promise<string> {
  const { elevenlabsApiKey = "", elevenlabsBaseUrl } = context.config;
  const api = { name: NAME, baseUrl: elevenlabsBaseUrl, headers: { "xi-api-key": elevenlabsApiKey } };
  const bytes = await bytesOf(NAME, await callApi(api, path, context, body));
  return deliver({ kind: "audio", name, bytes }, context);
}

export const speech: Tool<Config, { text: string }> = {
  name: "tts",
  description:
    "Speak a text, and send it to the chat as a voice message. Give plain words, with no Markdown.",
  input: z.object({ text: z.string().trim().min(1) }),
  isConfigured: ({ elevenlabsApiKey, speechVoice }) => Boolean(elevenlabsApiKey && speechVoice),
  charge: (config, { text }) =>
    text.length > config.speechMaxCharacters ? 0 : text.length * config.speechTokensPerCharacter,
  timeoutSeconds: 180,
  run({ text }, context) {
    const { speechVoice = "", speechModel, speechMaxCharacters } = context.config;
    if (text.length > speechMaxCharacters)
      throw new InputError(`The text has ${text.length} characters. Shorten it to ${speechMaxCharacters}.`);
    // Telegram makes a voice message of Ogg, and QQ of MP3.
    const format = context.chat.channel === "telegram" ? OGG : MP3;
    const path = `/v1/text-to-speech/${encodeURIComponent(speechVoice)}?output_format=${format}`;
    return record("speech", path, { text, model_id: speechModel }, context);
  },
};

const musicInput = z.object({
  prompt: z.string().trim().min(1).max(2000).describe("Style, mood and any lyrics. Name no artist or song."),
  seconds: z.int().min(3).optional().describe("By default, and at most, the longest that is allowed here."),
  instrumental: z.boolean().default(false),
});

export const music: Tool<Config, z.infer<typeof musicInput>> = {
  name: "music_generate",
  description: "Compose a song or a piece of music, and send it to the chat.",
  input: musicInput,
  isConfigured: (config) => config.music && config.elevenlabsApiKey !== undefined,
  charge: (config, { seconds = Infinity }) =>
    Math.min(seconds, config.musicMaxSeconds) * config.musicTokensPerSecond,
  // The API has no job to ask about: the answer is the audio.
  timeoutSeconds: 480,
  async run({ prompt, seconds = Number.POSITIVE_INFINITY, instrumental }, context) {
    const { musicModel, musicMaxSeconds } = context.config;
    const length = Math.min(seconds, musicMaxSeconds);
    const body = {
      prompt,
      model_id: musicModel,
      music_length_ms: length * 1000,
      force_instrumental: instrumental,
    };
    return `${await record("music", `/v1/music?output_format=${MP3}`, body, context)} It lasts ${length} s.`;
  },
};
