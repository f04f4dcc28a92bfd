import {
  type Fetch,
  ModelError,
  type ModelRequest,
  type ModelResponse,
  type Provider,
  type ProviderContext,
  TimeoutError,
  type Usage,
} from "nahida-sdk";
import { chainOf, findModel, type Model } from "../../../agent/routing.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { withTimeout } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { fetchOnly } from "../../../host/plugin-context.ts";
import { count } from "../admin/counting.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { CapReached } from "./ledger.ts";

/** How fast a model is taken to have written, when a call ends with no report. */
const TOKENS_PER_MS = 0.1;

/** What a call is for, in the ledger. */
export type Job = "chat" | "summary" | "vision" | "speech" | "memory" | "embedding";

export interface MeteredCall {
  standing: Admitted;
  model: Model;
  job: Job;
  /** The estimated size of the request, for a call whose usage goes unreported. */
  tokens: number;
  signal: AbortSignal;
  onText?: (textSoFar: string) => void;
}

/** The chat's model, then those to fail over to. Empty while none is configured. */
export function chatModels({ state }: Session, { models }: Bot): Model[] {
  const { model: choice } = state.choices;
  const chosen = choice === undefined ? undefined : findModel(models, choice, models.primary);
  return chainOf([chosen ?? models.primary, ...models.fallbacks]);
}

export function estimated(input: number, written: string): Usage {
  return { input, output: estimateTokens(written), cached: 0, cacheWrite: 0, reasoning: 0 };
}

/** Every call to a provider goes through here, so that none escapes the caps or the ledger. */
export async function metered<
  Response extends Pick<ModelResponse, "text" | "usage"> & Partial<ModelResponse>,
>(
  session: Session,
  call: MeteredCall,
  make: (provider: Provider, context: ProviderContext) => Promise<Response>,
): Promise<Response> {
  const { standing, model, job, tokens } = call;
  const { bot, caller } = standing;
  const cap = session.ledger.reachedCap(standing);
  if (cap) throw new CapReached(cap);
  const connected = bot.models.connections.get(model.provider);
  if (!connected) throw new ModelError("request", `The provider ${model.provider} is no longer set up.`);
  call.signal.throwIfAborted();

  const { provider, connection } = connected;
  const origin = URL.parse(connection.baseUrl)?.origin;
  const guarded = fetchOnly(
    (url) => url.origin === origin,
    `The provider ${model.provider}`,
    session.surroundings(bot).fetch,
  );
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
  const charge = (usage: Usage): void => session.ledger.charge(caller, model, job, usage);

  try {
    const response = await withTimeout(bot.settings.agent.timeoutSeconds, call.signal, (signal) =>
      make(provider, { connection, fetch, signal, onText }),
    );
    const { text, reasoning = "", toolCalls = [] } = response;
    const reported = response.usage?.input ? response.usage : undefined;
    charge(
      reported ?? estimated(tokens, text + reasoning + toolCalls.map((made) => made.arguments).join("")),
    );
    // A step's own commit follows at once, and saves its charge with it.
    if (job !== "chat") session.commit(() => undefined);
    return response;
  } catch (error) {
    if (!call.signal.aborted) {
      const kind =
        error instanceof ModelError ? error.kind : error instanceof TimeoutError ? "timeout" : "other";
      count(session.state, { [`modelFailure:${kind}`]: 1 });
    }
    // A call that was stopped, timed out or cut off is billed all the same, for reasoning that nobody saw too.
    if (answeringSince !== undefined || streamed !== "" || !(error instanceof ModelError)) {
      const usage = estimated(tokens, streamed);
      const byTime = Math.ceil((Date.now() - (answeringSince ?? Date.now())) * TOKENS_PER_MS);
      const most = Math.min(model.maxOutputTokens, bot.settings.agent.maxOutputTokens);
      session.commit(() => charge({ ...usage, output: Math.max(usage.output, Math.min(byTime, most)) }));
    }
    if (!(error instanceof TimeoutError) || call.signal.aborted) throw error;
    throw new ModelError("timeout", `${model.spec} did not finish. ${error.message}`, {
      fix: "Raise agent.timeoutSeconds, or lower the reasoning effort.",
    });
  }
}

export function callModel(
  session: Session,
  call: MeteredCall & { request: ModelRequest },
): Promise<ModelResponse> {
  return metered(session, call, (provider, context) => provider.complete(call.request, context));
}
