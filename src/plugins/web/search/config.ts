import { secret } from "nahida-sdk";
import * as z from "zod";

/** The setting that each engine needs. */
const NEEDS = { brave: "braveApiKey", tavily: "tavilyApiKey", searxng: "searxngBaseUrl" } as const;

export const searchConfig = z
  .strictObject({
    engine: z
      .enum(["brave", "tavily", "searxng", "duckduckgo"])
      .optional()
      .describe("By default, the first of Brave, Tavily and SearXNG that is set up, or else DuckDuckGo."),
    braveApiKey: secret().optional().describe("A key for the Brave Search API."),
    tavilyApiKey: secret().optional().describe("A key for Tavily."),
    searxngBaseUrl: z
      .url({
        protocol: /^https?$/,
        error: "Give an http or https address, such as https://searx.example.com.",
      })
      .optional()
      .describe("A SearXNG instance that has `json` among its `search.formats`."),
    maxResults: z.int().min(1).max(20).default(8).describe("How many results a search returns at most."),
  })
  .superRefine((config, context) => {
    const { engine } = config;
    if (engine && engine !== "duckduckgo" && !config[NEEDS[engine]])
      context.addIssue({ code: "custom", path: ["engine"], message: `${engine} needs ${NEEDS[engine]}.` });
  });

export type SearchConfig = z.infer<typeof searchConfig>;
