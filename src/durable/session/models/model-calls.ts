import {
  ModelError,
  type ModelRequest,
  type ModelResponse,
  type Provider,
  type ProviderContext,
} from "nahida-sdk";
import { chainOf, findModel, type Model } from "../../../agent/routing.ts";
import type { Bot } from "../../../host/bot.ts";
import { type Billable, callProvider, type ProviderCall } from "../../../host/provider-calls.ts";
import { count } from "../admin/counting.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { CapReached } from "./ledger.ts";

/** What a call is for, in the ledger. */
export type Job = "chat" | "summary" | "vision" | "speech" | "memory" | "embedding" | `plugin ${string}`;

export interface MeteredCall extends ProviderCall {
  standing: Admitted;
  job: Job;
}

/** The chat's model, then those to fail over to. Empty while none is configured. */
export function chatModels({ state }: Session, { models }: Bot): Model[] {
  const { model: choice } = state.choices;
  const chosen = choice === undefined ? undefined : findModel(models, choice, models.primary);
  return chainOf([chosen ?? models.primary, ...models.fallbacks]);
}

/** A session's every call to a provider goes through here, so that none escapes the caps or the ledger. */
export async function metered<Response extends Billable>(
  session: Session,
  call: MeteredCall,
  make: (provider: Provider, context: ProviderContext) => Promise<Response>,
): Promise<Response> {
  const { standing, model, job } = call;
  const cap = session.ledger.reachedCap(standing);
  if (cap) throw new CapReached(cap);
  return callProvider(session.surroundings(standing.bot), call, make, (usage, hasAnswered) => {
    const charge = (): void => session.ledger.charge(standing.caller, model, job, usage);
    // A step's own commit follows at once, and saves its charge with it.
    if (job === "chat" && hasAnswered) charge();
    else session.commit(charge);
  }).catch((error: unknown) => {
    const kind = error instanceof ModelError ? error.kind : "other";
    if (!call.signal.aborted) count(session.state, { [`modelFailure:${kind}`]: 1 });
    throw error;
  });
}

export function callModel(
  session: Session,
  call: MeteredCall & { request: ModelRequest },
): Promise<ModelResponse> {
  return metered(session, call, (provider, context) => provider.complete(call.request, context));
}
