import { NahidaError } from "nahida-sdk";
import * as z from "zod";
import { ask, parsed, type Result, type SearchContext } from "./answer.ts";

const found = z.object({
  results: z.array(
    z.object({ title: z.string().nullish(), url: z.string().nullish(), content: z.string().nullish() }),
  ),
  /** Pairs of an engine and its error. */
  unresponsive_engines: z.array(z.array(z.string())).default([]),
});

export async function searxng(baseUrl: string, query: string, context: SearchContext): Promise<Result[]> {
  const address = new URL(baseUrl);
  address.pathname = address.pathname.replace(/(\/search)?\/?$/, "/search");
  address.search = new URLSearchParams({ q: query, format: "json" }).toString();
  const answer = await ask(address, context, { headers: { accept: "application/json" } });
  if (answer.status === 403) {
    throw new NahidaError("SearXNG refused to answer in JSON.", {
      fix: "An owner has to add json to search.formats in its settings.yml.",
    });
  }
  if (answer.status >= 300 && answer.status < 400)
    throw new NahidaError("SearXNG answered with a redirect.", {
      fix: "An owner has to check SEARXNG_BASE_URL.",
    });
  const { results, unresponsive_engines: failed } = parsed("SearXNG", answer, found);
  if (results.length === 0 && failed.length > 0) {
    const reasons = failed.map((pair) => pair.join(": ")).join("; ");
    throw new NahidaError(`SearXNG has no results, and some of its engines failed (${reasons}).`, {
      fix: "Try later.",
    });
  }
  return results.flatMap(({ title, url, content }) =>
    url ? { title: title ?? "", url, snippet: content ?? "" } : [],
  );
}
