import { type Channel, type Finding, isPublicAddress } from "nahida-sdk";
import { canChat, type Model } from "../../agent/routing.ts";
import { variablesOf } from "../../core/settings/layers.ts";
import { withTimeout } from "../../core/time.ts";
import type { Env } from "../../durable/env.ts";
import { listNodes } from "../../durable/gateway/node/directory.ts";
import { surroundingsOf } from "../../durable/surroundings.ts";
import type { Bot } from "../../host/bot.ts";
import { pluginContext } from "../../host/plugin-context.ts";
import type { Owned } from "../../host/registry.ts";
import { openDatabase } from "../../store/database.ts";
import { hasGroups } from "../../store/health.ts";
import { greet } from "../api/models.ts";
import { CHECK_SECONDS, error, failed, ok, problem, warning } from "./findings.ts";

/** An invocation has 50 fetches on the Free plan. */
const MAX_CALLED = 15;

/** The bot's own, its fallbacks, and one of every other provider that the settings name. */
function modelsInUse({ models: { primary, fallbacks, models }, settings }: Bot): Model[] {
  const used = [...new Set([...(primary ? [primary] : []), ...fallbacks])];
  for (const model of models.filter(canChat))
    if (model.provider in settings.providers && !used.some(({ provider }) => provider === model.provider))
      used.push(model);
  return used.slice(0, MAX_CALLED);
}

export async function checkModels(env: Env, bot: Bot, calls: boolean): Promise<Finding[]> {
  const { primary, problems, connections } = bot.models;
  const findings = problems.map((text) => problem("model_setting", text, "Correct that setting."));
  if (!primary)
    findings.push(
      error(
        "no_model",
        "No model is set up.",
        "Choose one under Set-up in the console, or set a provider's key, such as DEEPSEEK_API_KEY.",
      ),
    );
  for (const [id, { connection }] of connections) {
    const url = URL.parse(connection.baseUrl);
    if (url?.protocol === "http:" && isPublicAddress(url) && !url.hostname.endsWith(".invalid"))
      findings.push(
        warning(
          "provider_plain",
          `Chats go to ${id} unencrypted.`,
          `Give providers.${id}.baseUrl an https address.`,
        ),
      );
  }
  if (!calls)
    return primary ? [ok("model_untried", `${primary.spec} was not called.`), ...findings] : findings;
  const answers = modelsInUse(bot).map((model) =>
    greet(env, bot, model, CHECK_SECONDS).then(
      () => ok("model", `${model.spec} answers.`),
      (thrown: unknown) =>
        failed(
          "model_failing",
          thrown,
          "Check its key, its address and the model's name.",
          `${model.spec}: `,
        ),
    ),
  );
  return [...(await Promise.all(answers)), ...findings];
}

/** `origin` is the bot's public one. `isNamed` says whether the channel's account may be named. */
export function checkChannel(
  env: Env,
  bot: Bot,
  { plugin, item: channel }: Owned<Channel>,
  { origin, isNamed }: { origin: string | undefined; isNamed: boolean },
): Promise<Finding[]> {
  const { webhooks, sockets } = bot.registry;
  const route = (webhooks.get(channel.id) ?? sockets.get(channel.id))?.item;
  return withTimeout(CHECK_SECONDS, undefined, async (signal) => {
    const context = pluginContext(plugin, surroundingsOf(env, bot), signal);
    const facts = {
      webhookUrl: origin && `${origin}/webhooks/${channel.id}`,
      hasSecret: route !== undefined && variablesOf(env)(route.auth.variable) !== undefined,
      hasGroups: await hasGroups(openDatabase(env.DB), channel.id),
    };
    const unreachable = (thrown: unknown): Finding =>
      failed(
        "channel_failing",
        thrown,
        `Check the settings under plugins.${plugin.id}, and that its server runs and is connected.`,
      );
    const [account, own] = await Promise.allSettled([
      channel.account?.(context),
      channel.check?.(facts, context),
    ]);
    const found = own.status === "fulfilled" ? (own.value ?? []) : [];
    if (account.status === "rejected") return [unreachable(account.reason), ...found];
    if (own.status === "rejected") return [unreachable(own.reason)];
    return [
      ok("channel", isNamed && account.value ? `Connected as ${account.value.name}.` : "Connected."),
      ...found,
    ];
  });
}

export async function checkNodes(env: Env): Promise<Finding[]> {
  const nodes = await listNodes(env);
  const online = nodes.filter(({ state }) => state === "online");
  const away = nodes
    .filter((node) => !online.includes(node))
    .map(({ name, relays }) =>
      (relays.length > 0 ? error : warning)(
        "node_offline",
        `${name} is offline${relays.length > 0 ? `, and with it the relays ${relays.join(", ")}` : ""}.`,
        `Start the node on that machine, or run \`nahida node revoke ${name}\`.`,
      ),
    );
  return online.length > 0
    ? [ok("nodes", `Online: ${online.map(({ name }) => name).join(", ")}.`), ...away]
    : away;
}
