import type { Tool } from "nahida-sdk";
import * as z from "zod";
import { callApi, download, jsonOf } from "./api.ts";
import type { Config, Context } from "./config.ts";
import { deliver } from "./deliver.ts";

const NAME = "The image service";
const SIZES = { square: "1024x1024", landscape: "1536x1024", portrait: "1024x1536" };
/** Room for the largest size with no compression, as base64. Reading it takes about five copies. */
const MAX_ANSWER_BYTES = 10_000_000;

const input = z.object({
  prompt: z.string().trim().min(1).max(4000),
  shape: z.enum(["square", "landscape", "portrait"]).default("square"),
});
type Input = z.infer<typeof input>;

/** OpenAI always answers in base64, and some servers like it with an address. */
const answerSchema = z.object({
  data: z.tuple([
    z.union([
      z.object({ b64_json: z.string().min(1) }).transform(({ b64_json }) => Uint8Array.fromBase64(b64_json)),
      z.object({ url: z.url() }).transform(({ url }) => url),
    ]),
  ]),
});

async function draw({ prompt, shape }: Input, context: Context): Promise<Uint8Array> {
  const { imageApiKey, imageBaseUrl, imageModel, imageQuality } = context.config;
  const api = { name: NAME, baseUrl: imageBaseUrl, headers: { authorization: `Bearer ${imageApiKey}` } };
  const response = await callApi(api, "/images/generations", context, {
    model: imageModel,
    prompt,
    n: 1,
    size: SIZES[shape],
    quality: imageQuality === "auto" ? undefined : imageQuality,
  });
  const [image] = (await jsonOf(NAME, response, answerSchema, MAX_ANSWER_BYTES)).data;
  return typeof image === "string" ? download(image, context) : image;
}

export const image: Tool<Config, Input> = {
  name: "image_generate",
  description: "Draw an image from a description, and send it to the chat.",
  input,
  isConfigured: ({ imageApiKey }) => imageApiKey !== undefined,
  charge: ({ imageTokens }) => imageTokens,
  timeoutSeconds: 300,
  run: async (request, context) =>
    deliver({ kind: "image", name: "image", bytes: await draw(request, context) }, context),
};
