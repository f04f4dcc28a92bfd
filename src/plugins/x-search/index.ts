import { definePlugin } from "nahida-sdk";
import { xSearchConfig } from "./config.ts";
import { search, searchInput } from "./search.ts";

export default definePlugin({
  id: "x-search",
  name: "Search of X",
  builtIn: true,
  version: "1.0.0",
  permissions: { network: [{ config: "baseUrl" }] },
  config: xSearchConfig,
  env: { bearerToken: "X_BEARER_TOKEN" },
  setup(bot) {
    bot.registerTool({
      name: "x_search",
      description: "Search the posts of the last seven days on X (Twitter).",
      input: searchInput,
      isConfigured: ({ bearerToken }) => bearerToken !== undefined,
      role: "member",
      rare: true,
      retrySafe: true,
      untrusted: true,
      charge: ({ maxResults, tokensPerResult }) => maxResults * tokensPerResult,
      run: search,
    });
  },
});
