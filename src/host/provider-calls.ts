import {
  type Fetch,
  guardFetch,
  ModelError,
  type ModelResponse,
  PermissionDenied,
  type Provider,
  type ProviderContext,
  TimeoutError,
  type Usage,
} from "nahida-sdk";
import type { Model } from "../agent/routing.ts";
import { estimateTokens } from "../agent/tokens.ts";
import { withTimeout } from "../core/time.ts";
import type { Surroundings } from "./plugin-context.ts";

/** How fast a model is taken to have written, when a call ends with no report. */
const TOKENS_PER_MS = 0.1;

export interface ProviderCall {
  model: Model;
  /** The estimated size of the request, for a call whose usage goes unreported. */
  tokens: number;
  signal: AbortSignal;
  onText?: (textSoFar: string) => void;
}

export type Billable = Pick<ModelResponse, "text" | "usage"> & Partial<ModelResponse>;

export function estimated(input: number, written: string): Usage {
  return { input, output: estimateTokens(written), cached: 0, cacheWrite: 0, reasoning: 0 };
}

/** Makes one attempt, and tells `charge` what it cost, if anything. Checking the caps is the caller's part. */
export async function callProvider<Response extends Billable>(
  around: Surroundings,
  call: ProviderCall,
  make: (provider: Provider, context: ProviderContext) => Promise<Response>,
  charge: (usage: Usage, hasAnswered: boolean) => void,
): Promise<Response> {
  const { model, tokens } = call;
  const { bot } = around;
  const connected = bot.models.connections.get(model.provider);
  if (!connected) throw new ModelError("request", `The provider ${model.provider} is no longer set up.`);
  call.signal.throwIfAborted();

  const { provider, connection } = connected;
  const origin = URL.parse(connection.baseUrl)?.origin;
  const guarded = guardFetch((url) => {
    if (url.origin === origin) return around.fetch;
    const plugin = bot.registry.providers.get(provider.id)?.plugin;
    if (plugin) around.onDenied(plugin, `network ${url.host}`);
    throw new PermissionDenied(`The provider ${model.provider} may not reach ${url.host}.`);
  });
  let answeringSince: number | undefined;
  const fetch: Fetch = async (input, init) => {
    const response = await guarded(input, init);
    if (response.ok) answeringSince = Date.now();
    return response;
  };
  let streamed = "";
  const onText = (delta: string): void => {
    streamed += delta;
    call.onText?.(streamed);
  };

  try {
    const response = await withTimeout(bot.settings.agent.timeoutSeconds, call.signal, (signal) =>
      make(provider, { connection, fetch, signal, onText }),
    );
    const { text, reasoning = "", toolCalls = [] } = response;
    const reported = response.usage?.input ? response.usage : undefined;
    charge(
      reported ?? estimated(tokens, text + reasoning + toolCalls.map((made) => made.arguments).join("")),
      true,
    );
    return response;
  } catch (error) {
    // A call that was stopped, timed out or cut off is billed all the same, for reasoning that nobody saw too.
    if (answeringSince !== undefined || streamed !== "" || !(error instanceof ModelError)) {
      const usage = estimated(tokens, streamed);
      const byTime = Math.ceil((Date.now() - (answeringSince ?? Date.now())) * TOKENS_PER_MS);
      const most = Math.min(model.maxOutputTokens, bot.settings.agent.maxOutputTokens);
      charge({ ...usage, output: Math.max(usage.output, Math.min(byTime, most)) }, false);
    }
    if (!(error instanceof TimeoutError) || call.signal.aborted) throw error;
    throw new ModelError("timeout", `${model.spec} did not finish. ${error.message}`, {
      fix: "Raise agent.timeoutSeconds, or lower the reasoning effort.",
    });
  }
}
