import * as z from "zod";
import { json, serve } from "./server.ts";

const request = z.strictObject({
  model: z.enum(["grok-imagine-video", "grok-imagine-video-1.5"]),
  prompt: z.string().min(1),
  duration: z.int().min(1).max(15).optional(),
  aspect_ratio: z.enum(["1:1", "16:9", "9:16", "4:3", "3:4", "3:2", "2:3"]).optional(),
  resolution: z.enum(["480p", "720p"]).optional(),
});

export const xaiError = (status, error) => json(status, { code: "The request failed", error });

/** What a question about a job can be answered with. */
export const JOB = {
  pending: () => json(202, { status: "pending", progress: 40 }),
  silent: () => new Response(null, { status: 202 }),
  done: (url) => () => json(200, { status: "done", video: { url, duration: 8, respect_moderation: true } }),
  withheld: () => json(200, { status: "done", video: { url: "", duration: 8, respect_moderation: false } }),
  failed: (message) => () => json(200, { status: "failed", error: { code: "internal_error", message } }),
  expired: () => json(200, { status: "expired" }),
};

/** xAI's video API. `stories` has, for each prompt, the answers to the questions about its job. The last one stays. */
export function startVideoServer(key, stories) {
  const jobs = new Map();
  return serve(({ method, path, headers, body }) => {
    if (headers.authorization !== `Bearer ${key}`) return xaiError(400, "Incorrect API key provided.");
    if (`${method} ${path}` === "POST /v1/videos/generations") {
      const { error } = request.safeParse(body);
      if (error) return xaiError(400, z.prettifyError(error));
      const id = `${body.prompt}-${jobs.size}`;
      jobs.set(`/v1/videos/${id}`, [...stories[body.prompt]]);
      return json(200, { request_id: id });
    }
    const answers = method === "GET" && jobs.get(path);
    if (!answers) return xaiError(404, "Not found.");
    return (answers.length > 1 ? answers.shift() : answers[0])();
  });
}
