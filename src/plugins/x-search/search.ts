import { NahidaError, type PluginContext, readBody } from "nahida-sdk";
import * as z from "zod";
import type { Config } from "./config.ts";

const MAX_BYTES = 4_000_000;
const MAX_POST = 2000;
const MAX_REASON = 600;

export const searchInput = z.object({
  query: z
    .string()
    .trim()
    .min(1)
    .max(512)
    .describe('Words, "phrases", OR, and operators such as from:user, lang:en and -is:retweet.'),
  order: z.enum(["relevancy", "recency"]).default("relevancy"),
  page: z.string().max(200).optional().describe("From the end of an earlier result for the same query."),
});

const long = z.object({ text: z.string() }).optional();
const postSchema = z.object({
  id: z.string(),
  text: z.string(),
  author_id: z.string().optional(),
  created_at: z.string().optional(),
  // The whole of a long post. X is renaming tweets to posts, and both names are in use.
  note_post: long,
  note_tweet: long,
  public_metrics: z.object({ like_count: z.number(), reply_count: z.number() }).optional(),
});
const answerSchema = z.object({
  data: z.array(postSchema).default([]),
  includes: z
    .object({ users: z.array(z.object({ id: z.string(), username: z.string() })).optional() })
    .optional(),
  meta: z.object({ next_token: z.string().optional() }),
});
const problemSchema = z.object({
  detail: z.string().optional(),
  errors: z.array(z.object({ message: z.string().optional(), detail: z.string().optional() })).optional(),
});

function adviceFor({ status, headers }: Response): string {
  if (status === 400) return "Correct the query or the page.";
  if (status === 402) return "Its credit is used up. Tell the bot's owner.";
  if (status === 429) {
    const minutes = Math.ceil((Number(headers.get("x-rate-limit-reset")) * 1000 - Date.now()) / 60_000);
    return minutes > 0 ? `Try again in ${minutes} min.` : "Try later.";
  }
  return status >= 300 && status < 500
    ? "The bot's owner has to check X_BEARER_TOKEN and its app."
    : "Try later.";
}

function failure(response: Response, body: unknown): NahidaError {
  const { detail, errors } = problemSchema.safeParse(body).data ?? {};
  const reason = errors?.map((error) => error.message ?? error.detail).join(" ") || detail;
  const what = response.ok ? "with no results that can be read" : response.status;
  return new NahidaError(
    `X answered ${what}${reason ? `: ${JSON.stringify(reason.slice(0, MAX_REASON))}` : ""}.`,
    {
      fix: adviceFor(response),
    },
  );
}

async function jsonOf(response: Response): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readBody(response, MAX_BYTES)));
  } catch {
    return undefined;
  }
}

/** On one line, so that a post cannot pass for two. X escapes these three characters as HTML does. */
function plain(text: string): string {
  const line = text
    .replace(/\s+/g, " ")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
  return line.length > MAX_POST ? `${line.slice(0, MAX_POST).toWellFormed()}…` : line;
}

function entry(post: z.infer<typeof postSchema>, username: string | undefined): string {
  const { id, created_at, public_metrics: counts } = post;
  const about = [
    `https://x.com/${username ?? "i"}/status/${id}`,
    created_at,
    counts && `${counts.like_count} likes, ${counts.reply_count} replies`,
  ];
  const { text } = post.note_post ?? post.note_tweet ?? post;
  return `${about.filter(Boolean).join(", ")}\n${username ? `@${username}` : "Someone"}: ${plain(text)}`;
}

export async function search(
  { query, order, page }: z.infer<typeof searchInput>,
  { config, fetch, signal }: PluginContext<Config>,
): Promise<string> {
  const parameters = new URLSearchParams({
    query,
    max_results: String(config.maxResults),
    sort_order: order,
    "post.fields": "created_at,note_post,public_metrics",
    expansions: "author_id",
    ...(page && { next_token: page }),
  });
  const response = await fetch(`${config.baseUrl.replace(/\/+$/, "")}/2/tweets/search/recent?${parameters}`, {
    headers: { authorization: `Bearer ${config.bearerToken}` },
    signal,
  }).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new NahidaError("X could not be reached.", { fix: "Try later.", cause });
  });
  const body = await jsonOf(response);
  const answer = response.ok && answerSchema.safeParse(body).data;
  if (!answer) throw failure(response, body);

  const { data, includes, meta } = answer;
  const usernames = new Map(includes?.users?.map(({ id, username }) => [id, username]));
  const entries = data.map((post) => entry(post, usernames.get(post.author_id ?? "")));
  if (meta.next_token) entries.push(`For more, give page: ${meta.next_token}`);
  return entries.join("\n\n") || "No post of the last seven days matches. Try other words.";
}
