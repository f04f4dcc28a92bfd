import { type CallContext, secret } from "nahida-sdk";
import * as z from "zod";

function baseUrl(standard: string): z.ZodDefault<z.ZodURL> {
  return z.url({ protocol: /^https?$/, error: `Give an address such as ${standard}.` }).default(standard);
}

const name = z.string().min(1);
const tokens = z.int().min(0);

/** The charges take a million tokens to be worth two US dollars. */
export const generateConfig = z.strictObject({
  imageApiKey: secret().optional().describe("A key for OpenAI's Images API, or for a server like it."),
  imageBaseUrl: baseUrl("https://api.openai.com/v1").describe("Where that API is."),
  imageModel: name.default("gpt-image-2.6-flare").describe("The model that draws."),
  imageQuality: name.default("medium").describe("Such as `low` or `high`. `auto` leaves it to the server."),
  imageTokens: tokens.default(15_000).describe("What an image counts as against the caps."),

  elevenlabsApiKey: secret().optional().describe("A key for ElevenLabs, for speech and music."),
  elevenlabsBaseUrl: baseUrl("https://api.elevenlabs.io").describe("Where ElevenLabs' API is."),
  speechVoice: name.optional().describe("The id of the ElevenLabs voice that speaks."),
  speechModel: name.default("eleven_flash_v2_5").describe("The model that speaks."),
  speechMaxCharacters: z.int().min(1).max(10_000).default(1000).describe("The longest text that is spoken."),
  speechTokensPerCharacter: tokens.default(25).describe("What a character counts as against the caps."),
  music: z.boolean().default(true).describe("Whether the ElevenLabs key is also used for music."),
  musicModel: name.default("music_v2_5").describe("The model that composes."),
  musicMaxSeconds: z.int().min(3).max(600).default(60).describe("The longest piece of music."),
  musicTokensPerSecond: tokens.default(2500).describe("What a second counts as against the caps."),

  videoApiKey: secret().optional().describe("A key for xAI, for video."),
  videoBaseUrl: baseUrl("https://api.x.ai/v1").describe("Where xAI's API is."),
  videoModel: name.default("grok-imagine-video").describe("The model that makes video."),
  videoResolution: z.enum(["480p", "720p"]).default("480p").describe("The higher one costs more."),
  videoMaxSeconds: z.int().min(1).max(15).default(8).describe("The longest video."),
  videoTokensPerSecond: tokens.default(25_000).describe("What a second counts as against the caps."),
  videoWaitSeconds: z.int().min(1).max(7200).default(1200).describe("How long a video may take to be made."),
});

export type Config = z.infer<typeof generateConfig>;
export type Context = CallContext<Config>;
