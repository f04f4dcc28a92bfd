import { explain, NahidaError, type PluginContext, type Tool } from "nahida-sdk";
import * as z from "zod";
import { type Api, callApi, download, Hiccup, jsonOf, reasonSchema } from "./api.ts";
import type { Config, Context } from "./config.ts";
import { deliver } from "./deliver.ts";

const NAME = "xAI";
const POLL_SECONDS = 5;
const RETRY_AFTER_SECONDS = [1, 4, 15];

const input = z.object({
  prompt: z.string().trim().min(1).max(2000),
  seconds: z.int().min(1).optional().describe("By default, and at most, the longest that is allowed here."),
  aspectRatio: z.enum(["16:9", "9:16", "1:1"]).default("16:9"),
});

const startedSchema = z.object({ request_id: z.string().min(1).max(200) });
const jobSchema = z.object({
  status: z.string().nullish(),
  video: z.object({ url: z.string().nullish(), respect_moderation: z.boolean().nullish() }).nullish(),
  error: reasonSchema.nullish(),
});

function apiOf({ videoApiKey, videoBaseUrl }: Config): Api {
  return { name: NAME, baseUrl: videoBaseUrl, headers: { authorization: `Bearer ${videoApiKey}` } };
}

/** Where the video is, or nothing while it is being made. Any error but a `Hiccup` ends the job. */
async function addressOf(ticket: string, context: PluginContext<Config>): Promise<string | undefined> {
  const response = await callApi(apiOf(context.config), `/videos/${encodeURIComponent(ticket)}`, context);
  // A job that is under way may be answered with no body.
  if (response.status === 202) return void (await response.body?.cancel());
  const { status, video, error } = await jsonOf(NAME, response, jobSchema);
  if (video?.respect_moderation === false)
    throw new NahidaError("xAI's moderation has withheld the video.", { fix: "Do not repeat that prompt." });
  if (video?.url) return video.url;
  if (status === "expired") throw new NahidaError("The job has expired at xAI.");
  if (status === "failed" || status === "done")
    throw new NahidaError(`xAI made no video: ${error ? JSON.stringify(error) : "it gave no reason"}.`);
  return undefined;
}

/** The video is paid for by now, and no later poll comes. */
async function persistently<Value>(attempt: () => Promise<Value>, signal: AbortSignal): Promise<Value> {
  for (const seconds of RETRY_AFTER_SECONDS) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Hiccup)) throw error;
      await scheduler.wait(seconds * 1000, { signal });
    }
  }
  return attempt();
}

async function collect(ticket: string, context: Context): Promise<string> {
  const address = await persistently(() => addressOf(ticket, context), context.signal);
  if (!address) throw new NahidaError("xAI has taken back its word that the job was over.");
  try {
    const bytes = await persistently(() => download(address, context), context.signal);
    return await deliver({ kind: "video", name: "video", bytes }, context);
  } catch (cause) {
    const fix = `Do not make it again. Give the person its address, which lasts a short while: ${address}`;
    throw new NahidaError(cause instanceof NahidaError ? cause.message : explain(cause), { fix, cause });
  }
}

export const video: Tool<Config, z.infer<typeof input>> = {
  name: "video_generate",
  description: "Make a short video from a description. It is sent to the chat some minutes later.",
  input,
  isConfigured: ({ videoApiKey }) => videoApiKey !== undefined,
  charge: (config, { seconds = Infinity }) =>
    Math.min(seconds, config.videoMaxSeconds) * config.videoTokensPerSecond,
  timeoutSeconds: 240,
  async run({ prompt, seconds = Number.POSITIVE_INFINITY, aspectRatio }, context) {
    const { config } = context;
    const duration = Math.min(seconds, config.videoMaxSeconds);
    const response = await callApi(apiOf(config), "/videos/generations", context, {
      model: config.videoModel,
      prompt,
      duration,
      aspect_ratio: aspectRatio,
      resolution: config.videoResolution,
    });
    const { request_id } = await jsonOf(NAME, response, startedSchema);
    await context.defer(config.videoWaitSeconds, request_id);
    return `A video of ${duration} s is being made. You will be told when it has been sent.`;
  },
  polling: {
    everySeconds: POLL_SECONDS,
    isOver: (ticket, context) =>
      addressOf(ticket, context).then(Boolean, (error: unknown) => {
        if (error instanceof Hiccup || context.signal.aborted) throw error;
        return true;
      }),
    collect,
  },
};
