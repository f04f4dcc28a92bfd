import { version } from "nahida:project";
import { type Channel, explain, LANGUAGES, type PluginContext } from "nahida-sdk";
import type { Output } from "../../api/route.ts";
import * as routes from "../../api/routes/setup.ts";
import { hashOfCode, newSecretCode } from "../../core/codes.ts";
import { DAY, withTimeout } from "../../core/time.ts";
import { freshBot } from "../../durable/current-bot.ts";
import { askForLists } from "../../durable/current-tools.ts";
import type { Env } from "../../durable/env.ts";
import { ownersOf } from "../../durable/session/sending/owners.ts";
import { summaryOf, toolListProblems } from "../../durable/status.ts";
import { surroundingsOf } from "../../durable/surroundings.ts";
import { BeingRestored, isClosed } from "../../durable/system/restoring.ts";
import type { Bot } from "../../host/bot.ts";
import { configuredChannels } from "../../host/channels.ts";
import { menuOf } from "../../host/command-line.ts";
import { pluginContext } from "../../host/plugin-context.ts";
import type { Owned } from "../../host/registry.ts";
import { openCode } from "../../store/codes.ts";
import { openDatabase } from "../../store/database.ts";
import { routeSecret } from "../route-secrets.ts";
import { handle } from "./handler.ts";
import { savePatch } from "./settings.ts";

const CHANNEL_SECONDS = 20;

type ChannelReport = Output<typeof routes.setUp>["channels"][number];

async function isClaimed(env: Env, bot: Bot): Promise<boolean> {
  return (await ownersOf(openDatabase(env.DB), bot)).length > 0;
}

/** A guest's menus. The bot works without them. */
async function setMenus(bot: Bot, channel: Channel, context: PluginContext): Promise<void> {
  const { settings, log } = bot;
  const menus = (["private", "group"] as const).flatMap((where) =>
    [undefined, ...LANGUAGES].map((language) => {
      const commands = menuOf(
        bot,
        { channel: channel.id, kind: where },
        "guest",
        language ?? settings.language,
      );
      return { where, language, commands };
    }),
  );
  await Promise.all(menus.map((menu) => channel.setMenu?.(menu, context))).catch((error: unknown) =>
    log.warn("menu.unset", { error }),
  );
}

/** One channel's failure is reported, and stops no other. */
async function connect(
  env: Env,
  bot: Bot,
  { plugin, item: channel }: Owned<Channel>,
  { origin, claimCode }: { origin: string | undefined; claimCode: string | null },
): Promise<ChannelReport> {
  const report: ChannelReport = { id: channel.id };
  await withTimeout(CHANNEL_SECONDS, undefined, async (signal) => {
    const context = pluginContext(plugin, surroundingsOf(env, bot), signal);
    const account = await channel.account?.(context);
    report.account = account?.name;
    report.claimLink = claimCode ? account?.startLink?.(claimCode) : undefined;
    await setMenus(bot, channel, context);
    const webhook = bot.registry.webhooks.get(channel.id);
    if (!origin || webhook?.plugin !== plugin || !channel.registerWebhook) return;
    const url = `${origin}/webhooks/${channel.id}`;
    await channel.registerWebhook({ url, secret: await routeSecret(env, webhook.item) }, context);
    report.webhook = url;
  }).catch((error: unknown) => {
    report.error = bot.redact(explain(error));
  });
  return report;
}

const status = handle(routes.readStatus, async (_, { env, storage }) => {
  // `nahida start` ends if this fails, and an interrupted restore needs a bot that runs.
  if (isClosed(storage))
    return { version, model: null, channels: [], claimed: true, problems: [explain(new BeingRestored())] };
  const bot = await freshBot(env);
  const problems = [...bot.problems, ...(await toolListProblems(env, bot))];
  return { ...summaryOf(bot), claimed: await isClaimed(env, bot), problems };
});

const setUp = handle(routes.setUp, async ({ settings, url, registerWebhooks }, call) => {
  const { env } = call;
  const bot = await (settings ? savePatch(env, settings) : freshBot(env));
  if (!settings) askForLists(env, bot);
  const claimCode = (await isClaimed(env, bot)) ? null : newSecretCode();
  if (claimCode) {
    const hash = await hashOfCode(bot.secretKey, { purpose: "claim", code: claimCode });
    await openCode(openDatabase(env.DB), { issuer: "", role: "owner", hash, expiresAt: Date.now() + DAY });
  }
  const origin = registerWebhooks ? (url?.replace(/\/+$/, "") ?? call.origin) : undefined;
  const channels = await Promise.all(
    configuredChannels(bot).map((channel) => connect(env, bot, channel, { origin, claimCode })),
  );
  return { claimCode, model: bot.models.primary?.spec ?? null, channels, problems: bot.problems };
});

export const SETUP = [status, setUp];
