import { Hono } from "hono";
import type { Webhook } from "nahida-sdk";
import { deriveToken, sameSecret } from "../core/keys.ts";
import { variablesOf } from "../core/settings/layers.ts";
import { withTimeout } from "../core/time.ts";
import { logOf, recentBot } from "../durable/current-bot.ts";
import type { Env } from "../durable/env.ts";
import { registry, SECRET_KEY } from "../host/bot.ts";
import type { Owned } from "../host/registry.ts";
import { driverError } from "../store/database.ts";
import { limitBody } from "./body-limit.ts";
import { HttpError } from "./errors.ts";
import { inboundContext } from "./inbound.ts";

/** Telegram takes 60 s of silence for a failure. */
const HANDLE_SECONDS = 50;

/** The operator's secret or, with none set, one that only set-up ever hands out. It needs no storage. */
export async function webhookSecret(env: Env, { path, auth }: Webhook): Promise<string> {
  const variables = variablesOf(env);
  return (
    variables(auth.variable) ?? deriveToken(variables(SECRET_KEY) ?? crypto.randomUUID(), `webhook:${path}`)
  );
}

export const webhooks = new Hono<{ Bindings: Env; Variables: { webhook: Owned<Webhook> } }>().post(
  "/:path",
  async (c, next) => {
    const webhook = registry.webhooks.get(c.req.param("path"));
    if (!webhook) return c.notFound();
    const presented = webhook.item.auth.presented(c.req.raw);
    if (!presented || !sameSecret(presented, await webhookSecret(c.env, webhook.item))) {
      throw new HttpError(401, "unauthorized", "The webhook's secret is missing or wrong.");
    }
    c.set("webhook", webhook);
    return next();
  },
  limitBody,
  async (c) => {
    const { plugin, item } = c.get("webhook");
    try {
      const [body, bot] = await Promise.all([c.req.raw.text(), recentBot(c.env)]);
      await withTimeout(HANDLE_SECONDS, undefined, (signal) =>
        item.handle(body, inboundContext(c.env, bot, plugin, signal)),
      );
    } catch (error) {
      logOf(c.env).error("webhook.failed", { path: item.path, error: driverError(error) });
      throw new HttpError(503, "not_stored", "The event could not be stored. Deliver it again.");
    }
    return c.body(null, 200);
  },
);
