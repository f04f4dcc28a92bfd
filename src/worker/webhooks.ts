import { Hono } from "hono";
import { InputError, type Webhook } from "nahida-sdk";
import { withTimeout } from "../core/time.ts";
import { lastPlugins, logOf, recentBot } from "../durable/current-bot.ts";
import type { Env } from "../durable/env.ts";
import { inboundContext } from "../durable/inbound.ts";
import type { Owned } from "../host/registry.ts";
import { driverError } from "../store/database.ts";
import { limitBody } from "./body-limit.ts";
import { HttpError } from "./errors.ts";
import { requireSecret } from "./route-secrets.ts";

/** Telegram takes 60 s of silence for a failure. */
const HANDLE_SECONDS = 50;

export const webhooks = new Hono<{ Bindings: Env; Variables: { webhook: Owned<Webhook> } }>().post(
  "/:path",
  async (c, next) => {
    const path = c.req.param("path");
    // For a route that this isolate knows, the secret is checked before any storage is read.
    const webhook =
      lastPlugins(c.env).all.webhooks.get(path) ?? (await recentBot(c.env)).registry.webhooks.get(path);
    if (!webhook) return c.notFound();
    await requireSecret(c.env, webhook.item, c.req.raw);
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
      if (error instanceof InputError) throw error;
      logOf(c.env).error("webhook.failed", { path: item.path, error: driverError(error) });
      throw new HttpError(503, "not_stored", "The event could not be stored. Deliver it again.");
    }
    return c.body(null, 200);
  },
);
