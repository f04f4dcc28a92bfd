import {
  InputError,
  type ModelAnswer,
  ModelError,
  type ModelQuestion,
  type ModelRequest,
  type ModelResponse,
} from "nahida-sdk";
import * as z from "zod";
import { withFailover } from "../agent/failover.ts";
import { chainOf, taggedModel } from "../agent/routing.ts";
import { estimateTokens } from "../agent/tokens.ts";
import type { Surroundings } from "./plugin-context.ts";
import type { ProviderCall } from "./provider-calls.ts";

const MAX_TEXT = 400_000;

const questionSchema = z.object({
  prompt: z.string().max(MAX_TEXT).regex(/\S/, "expected some text"),
  system: z.string().max(MAX_TEXT).default(""),
  tag: z.enum(["primary", "cheap"]).default("cheap"),
  maxOutputTokens: z.int().min(1).default(1024),
});

export type QuestionCall = ProviderCall & { request: ModelRequest };

/** A plugin's `askModel`. `attempt` checks the caps and keeps the ledger. */
export async function answerQuestion(
  { bot, log }: Surroundings,
  question: ModelQuestion,
  signal: AbortSignal,
  attempt: (call: QuestionCall) => Promise<ModelResponse>,
): Promise<ModelAnswer> {
  const parsed = questionSchema.safeParse(question);
  if (!parsed.success) throw new InputError(`The question is wrong.\n${z.prettifyError(parsed.error)}`);
  const { prompt, system, tag, maxOutputTokens } = parsed.data;
  const { models, settings } = bot;
  const cheap = tag === "cheap" ? taggedModel(models, tag, models.primary) : undefined;
  const chain = chainOf([cheap, models.primary, ...models.fallbacks]);
  if (chain.length === 0) throw new ModelError("request", "The bot has no model.");
  const tokens = estimateTokens(system + prompt);

  return withFailover(chain, { retries: settings.agent.retries, signal, log }, async (model) => {
    const request: ModelRequest = {
      model: model.id,
      system: bot.redact(system),
      messages: [{ role: "user", content: [{ type: "text", text: bot.redact(prompt) }] }],
      tools: [],
      toolChoice: "auto",
      maxOutputTokens: Math.min(maxOutputTokens, model.maxOutputTokens, settings.agent.maxOutputTokens),
    };
    const { text, usage } = await attempt({ model, tokens, signal, request });
    return { text, model: model.spec, usage };
  });
}
