import { type Channel, explain, LANGUAGES, type PluginContext } from "nahida-sdk";
import * as z from "zod";
import { hashOfCode, newSecretCode } from "../../core/codes.ts";
import { DAY, withTimeout } from "../../core/time.ts";
import { freshBot } from "../../durable/current-bot.ts";
import { askForLists } from "../../durable/current-tools.ts";
import type { Env } from "../../durable/env.ts";
import { ownersOf } from "../../durable/session/sending/owners.ts";
import { summaryOf, toolListProblems } from "../../durable/status.ts";
import { surroundingsOf } from "../../durable/surroundings.ts";
import { type Bot, registry } from "../../host/bot.ts";
import { configuredChannels } from "../../host/channels.ts";
import { menuOf } from "../../host/command-line.ts";
import { pluginContext } from "../../host/plugin-context.ts";
import type { Owned } from "../../host/registry.ts";
import { openCode } from "../../store/codes.ts";
import { openDatabase } from "../../store/database.ts";
import { routeSecret } from "../route-secrets.ts";
import { route } from "./route.ts";
import { savePatch, tree } from "./settings.ts";

const CHANNEL_SECONDS = 20;

const common = {
  model: z.string().nullable(),
  problems: z.array(z.string()).describe("What is wrong but does not stop the bot."),
};

const channelReport = z.object({
  id: z.string(),
  account: z.string().optional(),
  claimLink: z.string().optional(),
  webhook: z.string().optional(),
  error: z.string().optional(),
});

async function isClaimed(env: Env, bot: Bot): Promise<boolean> {
  return (await ownersOf(openDatabase(env.DB), bot)).length > 0;
}

/** A guest's menus. The bot works without them. */
async function setMenus({ settings, log }: Bot, channel: Channel, context: PluginContext): Promise<void> {
  const menus = (["private", "group"] as const).flatMap((where) =>
    [undefined, ...LANGUAGES].map((language) => {
      const commands = menuOf(
        settings,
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
): Promise<z.infer<typeof channelReport>> {
  const report: z.infer<typeof channelReport> = { id: channel.id };
  await withTimeout(CHANNEL_SECONDS, undefined, async (signal) => {
    const context = pluginContext(plugin, surroundingsOf(env, bot), signal);
    const account = await channel.account?.(context);
    report.account = account?.name;
    report.claimLink = claimCode ? account?.startLink?.(claimCode) : undefined;
    await setMenus(bot, channel, context);
    const webhook = registry.webhooks.get(channel.id);
    if (!origin || webhook?.plugin !== plugin || !channel.registerWebhook) return;
    const url = `${origin}/webhooks/${channel.id}`;
    await channel.registerWebhook({ url, secret: await routeSecret(env, webhook.item) }, context);
    report.webhook = url;
  }).catch((error: unknown) => {
    report.error = bot.redact(explain(error));
  });
  return report;
}

export const status = route({
  method: "get",
  path: "/status",
  summary: "What the bot has, and what is wrong with it",
  output: z.object({ version: z.string(), channels: z.array(z.string()), claimed: z.boolean(), ...common }),
  async handle(_, { env }) {
    const bot = await freshBot(env);
    const problems = [...bot.problems, ...(await toolListProblems(env, bot))];
    return { ...summaryOf(bot), claimed: await isClaimed(env, bot), problems };
  },
});

export const setUp = route({
  method: "post",
  path: "/setup",
  summary: "Register the webhooks and, while the bot has no owner, make a new claim code",
  input: z.strictObject({
    settings: tree.optional().describe("Saved first, as by PATCH /settings."),
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The bot's public address, if it is not this one."),
    registerWebhooks: z.boolean().default(true),
  }),
  output: z.object({ claimCode: z.string().nullable(), channels: z.array(channelReport), ...common }),
  async handle({ settings, url, registerWebhooks }, call) {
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
  },
});
