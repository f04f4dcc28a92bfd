import type { PollResult } from "nahida-sdk";
import * as routes from "../../api/routes/setup.ts";
import { variablesOf } from "../../core/settings/layers.ts";
import { withTimeout } from "../../core/time.ts";
import { recentBot } from "../../durable/current-bot.ts";
import { inboundContext } from "../../durable/inbound.ts";
import { configuredChannels } from "../../host/channels.ts";
import { HttpError } from "../errors.ts";
import { handle } from "./handler.ts";

const POLL_SECONDS = 75;

const pollChannel = handle(routes.pollChannel, async ({ cursor }, { env, params }): Promise<PollResult> => {
  const bot = await recentBot(env);
  const owned = configuredChannels(bot).find(({ item }) => item.id === params.id);
  if (!owned) throw new HttpError(404, "not_found", "No channel with that id is set up.");
  const { plugin, item: channel } = owned;
  const variable = bot.registry.webhooks.get(channel.id)?.item.auth.variable;
  if (variable && variablesOf(env)(variable))
    return { status: "off", reason: `${variable} is set, so it uses the webhook.` };
  const polled = await withTimeout(POLL_SECONDS, undefined, (signal) =>
    channel.poll?.(cursor, inboundContext(env, bot, plugin, signal)),
  );
  return polled ?? { status: "off", reason: "It cannot be polled." };
});

export const CHANNELS = [pollChannel];
