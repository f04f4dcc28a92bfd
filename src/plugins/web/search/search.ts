import type { Result, SearchContext } from "./answer.ts";
import { brave } from "./brave.ts";
import type { SearchConfig } from "./config.ts";
import { duckduckgo } from "./duckduckgo.ts";
import { searxng } from "./searxng.ts";
import { tavily } from "./tavily.ts";

const MAX_LINE = 600;

function resultsFor(query: string, context: SearchContext): Promise<Result[]> {
  const { engine, braveApiKey, tavilyApiKey, searxngBaseUrl } = context.config;
  const mayUse = (name: typeof engine): boolean => engine === undefined || engine === name;
  if (braveApiKey && mayUse("brave")) return brave(braveApiKey, query, context);
  if (tavilyApiKey && mayUse("tavily")) return tavily(tavilyApiKey, query, context);
  if (searxngBaseUrl && mayUse("searxng")) return searxng(searxngBaseUrl, query, context);
  return duckduckgo(query, context);
}

/** A paid search costs about as much as this many input tokens of a mid-priced model. */
const PAID_SEARCH_TOKENS = 2500;

export function chargeFor({ engine, braveApiKey, tavilyApiKey }: SearchConfig): number {
  const isPaid = engine ? engine === "brave" || engine === "tavily" : braveApiKey || tavilyApiKey;
  return isPaid ? PAID_SEARCH_TOKENS : 0;
}

function line(text: string): string {
  return text.replace(/\s+/g, " ").trim().slice(0, MAX_LINE);
}

export async function search(query: string, context: SearchContext): Promise<string> {
  const results = (await resultsFor(query, context)).slice(0, context.config.maxResults);
  const entries = results.map(({ title, url, snippet }, index) =>
    `${index + 1}. ${line(title)}\n${url}\n${line(snippet)}`.trimEnd(),
  );
  return entries.join("\n\n") || "Nothing was found. Try other words.";
}
