import { explain, InputError, type ModelRequest, type ModelResponse } from "nahida-sdk";
import { withFailover } from "../../agent/failover.ts";
import { canChat, findModel, type Model } from "../../agent/routing.ts";
import * as routes from "../../api/routes/models.ts";
import { ellipsize } from "../../core/clip.ts";
import { withTimeout } from "../../core/time.ts";
import { freshBot } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import { draftPatch } from "../../durable/settings-changes.ts";
import { surroundingsOf } from "../../durable/surroundings.ts";
import type { Bot } from "../../host/bot.ts";
import { callProvider } from "../../host/provider-calls.ts";
import { handle } from "./handler.ts";
import { slice } from "./pages.ts";

const TEST_SECONDS = 45;
const MAX_SHOWN = 200;

const GREETING: Omit<ModelRequest, "model"> = {
  system: "You are being tested.",
  messages: [{ role: "user", content: [{ type: "text", text: "Say hello in a few words." }] }],
  tools: [],
  toolChoice: "auto",
  maxOutputTokens: 256,
  reasoning: "off",
};

/** Makes one small call to a model. */
export function greet(env: Env, bot: Bot, model: Model, seconds: number): Promise<ModelResponse> {
  return withTimeout(seconds, undefined, (signal) =>
    // With no retries, but a provider may still try again without a field that its server refuses.
    withFailover([model], { retries: 0, signal, log: bot.log }, () =>
      callProvider(
        surroundingsOf(env, bot),
        { model, tokens: 0, signal },
        (provider, context) => provider.complete({ ...GREETING, model: model.id }, context),
        () => undefined,
      ),
    ),
  );
}

export const MODELS = [
  handle(routes.listProviders, async (paging, { env }) => {
    const { registry, models } = await freshBot(env);
    const providers = Array.from(
      registry.providers.values(),
      ({ item: { id, baseUrl, auth, models: known = {} } }) => ({
        id,
        baseUrl,
        auth,
        models: Object.keys(known).filter((name) => !known[name]?.tags?.includes("embedding")),
        isSetUp: models.connections.has(id),
      }),
    );
    return slice(providers, paging);
  }),
  handle(routes.testModel, async ({ model: spec, settings }, { env }) => {
    const bot = settings ? (await draftPatch(env, settings)).next : await freshBot(env);
    const { models, redact } = bot;
    const model = spec === undefined ? models.primary : findModel(models, spec, models.primary);
    const connected = model && canChat(model) && models.connections.get(model.provider);
    if (!connected) {
      const message =
        spec === undefined ? "No model is set up." : `No working provider has the chat model ${spec}.`;
      throw new InputError(redact([message, ...models.problems].join(" ")));
    }
    const startedAt = Date.now();
    const outcome = await greet(env, bot, model, TEST_SECONDS).then(
      ({ text }) => ({ ok: true, text: ellipsize(redact(text), MAX_SHOWN) }) as const,
      (error: unknown) => ({ ok: false, error: redact(explain(error)) }) as const,
    );
    return { ...outcome, model: model.spec, ms: Date.now() - startedAt };
  }),
];
