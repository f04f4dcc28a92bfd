import { NahidaError } from "nahida-sdk";
import * as z from "zod";
import { ask, parsed, type Result, type SearchContext } from "./answer.ts";

const found = z.object({
  type: z.literal("search"),
  // Absent when nothing was found.
  web: z
    .object({
      results: z.array(z.object({ title: z.string(), url: z.string(), description: z.string().nullish() })),
    })
    .nullish(),
});

export async function brave(key: string, query: string, context: SearchContext): Promise<Result[]> {
  const parameters = new URLSearchParams({
    q: query,
    count: String(context.config.maxResults),
    result_filter: "web",
    text_decorations: "false",
  });
  const answer = await ask(new URL(`https://api.search.brave.com/res/v1/web/search?${parameters}`), context, {
    headers: { accept: "application/json", "x-subscription-token": key },
  });
  // A wrong key gets 422, as a wrong parameter does.
  if (answer.status !== 200 && answer.text.includes("SUBSCRIPTION_TOKEN_INVALID"))
    throw new NahidaError("Brave refused the key.", { fix: "An owner has to check BRAVE_API_KEY." });
  const results = parsed("Brave", answer, found).web?.results ?? [];
  // Its text has HTML entities, even without decorations.
  const { parseBody } = await import("../dom.ts");
  const plain = (text: string): string => parseBody(text.replaceAll("<", "&lt;")).body.textContent;
  return results.map(({ title, url, description }) => ({
    title: plain(title),
    url,
    snippet: plain(description ?? ""),
  }));
}
