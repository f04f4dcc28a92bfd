import type { PollResult } from "nahida-sdk";
import * as z from "zod";
import { variablesOf } from "../../core/settings/layers.ts";
import { withTimeout } from "../../core/time.ts";
import { recentBot } from "../../durable/current-bot.ts";
import { inboundContext } from "../../durable/inbound.ts";
import { registry } from "../../host/bot.ts";
import { configuredChannels } from "../../host/channels.ts";
import { HttpError } from "../errors.ts";
import { route } from "./route.ts";

const POLL_SECONDS = 75;

export const pollChannel = route({
  method: "post",
  path: "/channels/:id/poll",
  summary: "Wait for a channel's events and receive them, for a bot with no public address",
  input: z.strictObject({ cursor: z.string().max(200).optional() }),
  output: z.discriminatedUnion("status", [
    z.object({ status: z.literal("polled"), cursor: z.string().optional() }),
    z.object({ status: z.literal("off"), reason: z.string() }),
  ]),
  async handle({ cursor }, { env, params }): Promise<PollResult> {
    const bot = await recentBot(env);
    const owned = configuredChannels(bot).find(({ item }) => item.id === params.id);
    if (!owned) throw new HttpError(404, "not_found", "No channel with that id is set up.");
    const { plugin, item: channel } = owned;
    const variable = registry.webhooks.get(channel.id)?.item.auth.variable;
    if (variable && variablesOf(env)(variable))
      return { status: "off", reason: `${variable} is set, so it uses the webhook.` };
    const polled = await withTimeout(POLL_SECONDS, undefined, (signal) =>
      channel.poll?.(cursor, inboundContext(env, bot, plugin, signal)),
    );
    return polled ?? { status: "off", reason: "It cannot be polled." };
  },
});
