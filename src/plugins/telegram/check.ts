import type { ChannelFacts, Finding } from "nahida-sdk";
import { type Context, callApi } from "./api.ts";
import { ALLOWED_UPDATES } from "./inbound.ts";

/** Telegram keeps its last error after deliveries work again. */
const RECENT_SECONDS = 3600;
const SET_UP = "Run `nahida setup`, or connect Telegram again under Set-up in the console";

async function checkWebhook({ webhookUrl, hasSecret }: ChannelFacts, context: Context): Promise<Finding> {
  const info = await callApi(context, (api) => api.getWebhookInfo());
  const { url, pending_update_count: waiting, last_error_message: error, allowed_updates: allowed } = info;
  if (!url) {
    if (!webhookUrl && !hasSecret) return { code: "polling", level: "ok", message: "It is polled." };
    return {
      code: "webhook_missing",
      level: "error",
      message: "Telegram has no webhook for this bot, so no message arrives.",
      fix: webhookUrl
        ? `${SET_UP}.`
        : `Unset TELEGRAM_WEBHOOK_SECRET to poll. Or, with a tunnel, run \`nahida setup\` with --public-url.`,
    };
  }
  if (url !== webhookUrl) {
    // Another program's path may hold its token.
    const { origin = "another address", pathname } = URL.parse(url) ?? {};
    const mayBeOurs = pathname === "/webhooks/telegram" && (webhookUrl !== undefined || hasSecret);
    return {
      code: "webhook_elsewhere",
      level: mayBeOurs && !(error && waiting > 0) ? "warning" : "error",
      message: `Telegram delivers this bot's messages to ${origin}.`,
      fix: webhookUrl
        ? `${SET_UP}, to bring them here. If that address is this bot's too, give it as --public-url.`
        : "Give this bot a token of its own. If that address is a tunnel to it, give it as --public-url.",
    };
  }
  if (error && (waiting > 0 || Date.now() / 1000 - (info.last_error_date ?? 0) < RECENT_SECONDS)) {
    return {
      code: "webhook_failing",
      level: waiting > 0 ? "error" : "warning",
      message: `A delivery to the webhook failed (${error}). Updates that wait: ${waiting}.`,
      fix: error.includes("401")
        ? `${SET_UP}, since the secret has changed.`
        : "Read `nahida logs`, and let /webhooks/ past any firewall or Access rule.",
    };
  }
  const missing = allowed?.length ? ALLOWED_UPDATES.filter((kind) => !allowed.includes(kind)) : [];
  if (missing.length === 0) return { code: "webhook", level: "ok", message: "The webhook is in place." };
  return {
    code: "webhook_narrow",
    level: "warning",
    message: `The webhook is not sent ${missing.join(", ")}.`,
    fix: `${SET_UP}.`,
  };
}

async function checkPrivacy({ hasGroups }: ChannelFacts, context: Context): Promise<Finding[]> {
  if ((await callApi(context, (api) => api.getMe())).can_read_all_group_messages) return [];
  const code = "privacy_mode";
  if (!hasGroups)
    return [{ code, level: "ok", message: "Privacy mode is on, which matters only in groups." }];
  return [
    {
      code,
      level: "warning",
      message: "Privacy mode is on. In a group where it is no admin, the bot may miss a plain mention.",
      fix: "Make it an admin there, or turn /setprivacy off at @BotFather and add it to the group again.",
    },
  ];
}

export async function check(facts: ChannelFacts, context: Context): Promise<Finding[]> {
  return (await Promise.all([checkWebhook(facts, context), checkPrivacy(facts, context)])).flat();
}
