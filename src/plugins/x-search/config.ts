import { secret } from "nahida-sdk";
import * as z from "zod";

export const xSearchConfig = z.strictObject({
  bearerToken: secret().optional().describe("The bearer token of an app on X's developer platform."),
  baseUrl: z
    .url({ protocol: /^https?$/, error: "Give an address such as https://api.x.com." })
    .default("https://api.x.com")
    .describe("Where X's API is."),
  maxResults: z.int().min(10).max(100).default(10).describe("How many posts a search returns at most."),
  tokensPerResult: z.int().min(0).default(7500).describe("A search counts as this times `maxResults`."),
});

export type Config = z.infer<typeof xSearchConfig>;
