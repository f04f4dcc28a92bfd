import { NahidaError } from "nahida-sdk";
import { strip } from "../strip.ts";
import { ask, failure, type Result, type SearchContext } from "./answer.ts";

/** DuckDuckGo has no search API. This is its page for browsers without JavaScript. */
const ADDRESS = "https://html.duckduckgo.com/html/";

export async function duckduckgo(query: string, context: SearchContext): Promise<Result[]> {
  const answer = await ask(new URL(ADDRESS), context, {
    method: "POST",
    headers: { accept: "text/html", referer: ADDRESS },
    // Unquoted, a word such as `!w` would redirect to another site.
    body: new URLSearchParams({ q: query.replace(/(?<!\S)!\S+/g, "'$&'"), b: "" }),
  });
  const { parseBody } = await import("../dom.ts");
  const page = parseBody((await strip(answer.text)).html);
  if (answer.status === 202 || answer.status === 403 || page.querySelector("#challenge-form")) {
    throw new NahidaError("DuckDuckGo blocked the search as coming from a bot.", {
      fix: "Do not retry now. An owner can set up Brave, Tavily or SearXNG instead.",
    });
  }
  const results = page.querySelectorAll(".result:not(.result--ad)").flatMap((result) => {
    const link = result.querySelector("a.result__a[href]");
    const target = link && URL.parse(link.getAttribute("href") ?? "", ADDRESS);
    if (!target) return [];
    // Some links lead through DuckDuckGo's own redirect.
    const url = (target.host === "duckduckgo.com" && target.searchParams.get("uddg")) || target.href;
    return {
      title: link.textContent,
      url,
      snippet: result.querySelector(".result__snippet")?.textContent ?? "",
    };
  });
  const isUnderstood =
    results.length > 0 || page.querySelector(".result--no-result, .no-results, .no-results__message");
  if (answer.status !== 200 || !isUnderstood) throw failure("DuckDuckGo", answer);
  return results;
}
