import * as z from "zod";
import { json, serve } from "./server.ts";

const list = (...names) =>
  z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(z.enum(names)))
    .default([]);

const parameters = z.strictObject({
  query: z.string().min(1).max(512),
  max_results: z.coerce.number().int().min(10).max(100).default(10),
  sort_order: z.enum(["recency", "relevancy"]).optional(),
  next_token: z
    .string()
    .regex(/^at\d+$/)
    .default("at0"),
  "post.fields": list("created_at", "entities", "lang", "note_post", "public_metrics"),
  expansions: list("author_id"),
});

export const problem = (status, title, detail, headers) =>
  json(status, { title, detail, type: "about:blank", status }, headers);

export const invalid = (message) =>
  json(400, {
    errors: [{ parameters: {}, message }],
    title: "Invalid Request",
    detail: "One or more parameters to your request was invalid.",
  });

/** X's recent search, as `@xdevplatform/xdk` 0.6 calls it. It gives only the fields that are asked for. */
export function startXServer(token, { posts, users }) {
  return serve(({ method, path, query, headers }) => {
    if (headers.authorization !== `Bearer ${token}`) return problem(401, "Unauthorized", "Unauthorized");
    if (`${method} ${path}` !== "GET /2/tweets/search/recent") return problem(404, "Not Found", "Not Found");
    const { data: asked, error } = parameters.safeParse(query);
    if (error) return invalid(z.prettifyError(error));

    const fields = ["id", "text", ...asked["post.fields"], ...asked.expansions];
    const found = posts.filter(({ text }) => text.includes(asked.query));
    const start = Number(asked.next_token.slice(2));
    const end = start + asked.max_results;
    const data = found
      .slice(start, end)
      .map((post) => Object.fromEntries(fields.map((key) => [key, post[key]])));
    const meta = { result_count: data.length, next_token: end < found.length ? `at${end}` : undefined };
    if (data.length === 0) return json(200, { meta });
    return json(200, { data, includes: asked.expansions.length > 0 ? { users } : undefined, meta });
  });
}
