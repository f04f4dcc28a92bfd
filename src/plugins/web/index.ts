import { definePlugin } from "nahida-sdk";
import * as z from "zod";
import { readPage } from "./page.ts";
import { searchConfig } from "./search/config.ts";
import { chargeFor, search } from "./search/search.ts";

// These are two plugins so that `web_fetch` does not share the right to reach a SearXNG on a private network.

export const webFetch = definePlugin({
  id: "web-fetch",
  name: "Web pages",
  builtIn: true,
  version: "1.0.0",
  permissions: { network: ["public"], services: ["archive"] },
  setup(bot) {
    bot.registerTool({
      name: "web_fetch",
      description: "Read a public web page, PDF or text file.",
      input: z.object({ url: z.string().max(8000) }),
      role: "guest",
      retrySafe: true,
      untrusted: true,
      // One download at a time, since all sessions in an isolate share its memory.
      queue: "web_fetch",
      run: ({ url }, context) => readPage(url, context),
    });
  },
});

export const webSearch = definePlugin({
  id: "web-search",
  name: "Web search",
  builtIn: true,
  version: "1.0.0",
  permissions: { network: ["public", { config: "searxngBaseUrl" }] },
  config: searchConfig,
  env: { braveApiKey: "BRAVE_API_KEY", tavilyApiKey: "TAVILY_API_KEY", searxngBaseUrl: "SEARXNG_BASE_URL" },
  setup(bot) {
    bot.registerTool({
      name: "web_search",
      description: "Search the web.",
      input: z.object({
        // Brave's limits, which are the tightest.
        query: z
          .string()
          .trim()
          .min(1)
          .max(400)
          .refine((query) => query.split(/\s+/).length <= 50, "Use at most 50 words."),
      }),
      role: "guest",
      retrySafe: true,
      untrusted: true,
      charge: chargeFor,
      run: ({ query }, context) => search(query, context),
    });
  },
});
