import { definePlugin } from "nahida-sdk";
import { music, speech } from "./audio.ts";
import { generateConfig } from "./config.ts";
import { image } from "./image.ts";
import { video } from "./video.ts";

/** One at a time in a chat, since a result is held whole in the memory that all sessions share. */
const PAID = { role: "member", rare: true, queue: "generate" } as const;

export default definePlugin({
  id: "generate",
  name: "Speech, images, music and video",
  builtIn: true,
  version: "1.0.0",
  permissions: {
    // Results are downloaded from hosts that no provider documents.
    network: [
      "public",
      { config: "imageBaseUrl" },
      { config: "elevenlabsBaseUrl" },
      { config: "videoBaseUrl" },
    ],
    services: ["sending"],
  },
  config: generateConfig,
  env: {
    imageApiKey: "IMAGE_API_KEY",
    elevenlabsApiKey: "ELEVENLABS_API_KEY",
    speechVoice: "ELEVENLABS_VOICE_ID",
    videoApiKey: "XAI_API_KEY",
  },
  setup(bot) {
    bot.registerTool({ ...PAID, ...speech });
    bot.registerTool({ ...PAID, ...image });
    bot.registerTool({ ...PAID, ...music });
    bot.registerTool({ ...PAID, ...video });
  },
});
