import { Hono } from "hono/tiny";
import { InputError, type Webhook } from "nahida-sdk";
import { SECOND, withTimeout } from "../core/time.ts";
import { freshBot, lastPlugins, logOf, recentBot } from "../durable/current-bot.ts";
import { type Env, supervisor } from "../durable/env.ts";
import { inboundContext } from "../durable/inbound.ts";
import type { Owned } from "../host/registry.ts";
import { driverError } from "../store/database.ts";
import { limitBody } from "./body-limit.ts";
import { errorResponse, HttpError } from "./errors.ts";
import { requireSecret } from "./route-secrets.ts";

/** Telegram takes 60 s of silence for a failure. */
const HANDLE_SECONDS = 50;
const PER_MINUTE = 120;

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
    const { env } = c;
    const known = c.get("webhook");
    const { path, perMinute } = known.item;
    const isChannel = Boolean(known.plugin.permissions?.channels?.length);
    const limit = perMinute ?? (isChannel ? undefined : PER_MINUTE);
    const waitMs = limit === undefined ? 0 : await supervisor(env).admitRequest(path, limit);
    if (waitMs > 0) {
      const error = new HttpError(429, "rate_limited", `This webhook takes ${limit} requests a minute.`);
      const response = errorResponse(error, env);
      response.headers.set("retry-after", String(Math.ceil(waitMs / SECOND)));
      return response;
    }
    try {
      // A channel's is on the path of every turn, and goes by settings that may be 30 s old.
      const [body, bot] = await Promise.all([c.req.raw.text(), isChannel ? recentBot(env) : freshBot(env)]);
      const webhook = bot.registry.webhooks.get(path);
      if (!webhook) throw new HttpError(503, "plugin_off", "The plugin of this webhook is not enabled.");
      const { plugin, item } = webhook;
      if (item !== known.item) await requireSecret(env, item, c.req.raw);
      await withTimeout(HANDLE_SECONDS, undefined, (signal) =>
        item.handle(body, inboundContext(env, bot, plugin, signal)),
      );
    } catch (error) {
      if (error instanceof HttpError || error instanceof InputError) throw error;
      logOf(env).error("webhook.failed", { path, error: driverError(error) });
      throw new HttpError(503, "not_stored", "The event could not be stored. Deliver it again.");
    }
    return c.body(null, 200);
  },
);
