import { NahidaError } from "nahida-sdk";
import * as z from "zod";
import { ask, parsed, type Result, type SearchContext } from "./answer.ts";

const found = z.object({
  results: z.array(z.object({ title: z.string().nullish(), url: z.string(), content: z.string().nullish() })),
});

export async function tavily(key: string, query: string, context: SearchContext): Promise<Result[]> {
  const answer = await ask(new URL("https://api.tavily.com/search"), context, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ query, max_results: context.config.maxResults }),
  });
  if (answer.status === 401)
    throw new NahidaError("Tavily refused the key.", { fix: "An owner has to check TAVILY_API_KEY." });
  if (answer.status === 432 || answer.status === 433)
    throw new NahidaError("The Tavily account has reached its usage limit.", {
      fix: "An owner can raise it.",
    });
  const { results } = parsed("Tavily", answer, found);
  return results.map(({ title, url, content }) => ({ title: title ?? "", url, snippet: content ?? "" }));
}
