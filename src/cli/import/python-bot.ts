import * as z from "zod";
import { typed } from "../../core/settings/layers.ts";
import { coreSettings } from "../../core/settings/schema.ts";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { isBlank, OldConfig } from "./old-config.ts";
import { noteIfLocal, readProviders } from "./old-providers.ts";
import { emptyPlan, nested, type Plan } from "./plan.ts";

const STOCK = { app_name: "Nahida Bot", system_prompt: "You are a helpful assistant." };
const QQ = ["milky", "onebot"];

/** The keys that mean the same here. */
const CORE: [from: string, to: string][] = [
  ["agent.max_steps", "agent.maxSteps"],
  ["agent.provider_timeout_seconds", "agent.timeoutSeconds"],
  ["agent.retry_attempts", "agent.retries"],
  ["agent.tool_timeout_seconds", "tools.timeoutSeconds"],
  ["context.max_tokens", "context.maxTokens"],
  ["context.reasoning_policy", "reasoning.policy"],
  ["context.max_reasoning_tokens", "reasoning.budgetTokens"],
  ["multimodal.image_fallback_mode", "images.fallback"],
  ["multimodal.media_context_policy", "images.policy"],
  ["multimodal.max_images_per_turn", "images.maxCount"],
  ["multimodal.max_image_bytes", "images.maxBytes"],
  ["scheduler.max_concurrent_fires", "jobs.atOnce"],
  ["scheduler.job_timeout_seconds", "jobs.timeoutSeconds"],
  ["scheduler.min_interval_seconds", "jobs.minIntervalSeconds"],
  ["scheduler.max_jobs_per_chat", "jobs.perChat"],
  ["scheduler.failure_retry_seconds", "jobs.retrySeconds"],
  ["scheduler.max_consecutive_failures", "jobs.pauseAfter"],
  ["router.command_timeout_seconds", "commands.timeoutSeconds"],
  ["router.group_context.max_messages", "groups.contextMessages"],
  ...["telegram", ...QQ].map((id): [string, string] => [`${id}.group_trigger_mode`, "groups.trigger"]),
  ...QQ.map((id): [string, string] => [`${id}.command_prefix`, `commands.prefixes.${id}`]),
];

const whole = z.coerce.number().int();
const QQ_KEYS: [from: string, to: string, schema: z.ZodType][] = [
  ["allowed_friends", "allowedFriends", z.array(whole)],
  ["allowed_groups", "allowedGroups", z.array(whole)],
  ["max_forward_depth", "maxForwardDepth", whole],
  ["max_forward_messages", "maxForwardMessages", whole],
  ["forward_render_max_chars", "maxForwardChars", whole],
];

const OWN_SERVER = "The bot has no server or log file of its own to set up.";
const REASONS = new Map([
  ...["host", "port", "debug", "log_json", "log_level"].map((key) => [key, OWN_SERVER] as const),
  ["db_path", "The history, memories and jobs in that database are not read."],
  ["workspace_base_dir", "Import the workspace in that folder by itself."],
  ["plugin_paths", "Python plugins do not run here."],
  ["mcp", "Add each server under plugins.mcp.servers."],
  ["telegram.proxy", "A deployed bot needs none. For a local one, set plugins.telegram.apiRoot."],
  ["telegram.allowed_chats", "Approve each person when they write, and send /group enable in each group."],
  ["onebot.ws_url", "Here the server dials the bot, at /gateway/onebot, with ONEBOT_ACCESS_TOKEN."],
]);
const SECTIONS = ["agent", "context", "multimodal", "scheduler", "router", "memory", "telegram", ...QQ];

function setCore(config: OldConfig, from: string, to: string, given: unknown): void {
  if (given === undefined) return;
  const path = to.split(".");
  const layer = typed(coreSettings, nested(path, given));
  const value = path.reduce<unknown>((at, key) => (isTree(at) ? at[key] : undefined), layer);
  const fault = coreSettings.safeParse(layer).error?.issues[0]?.message;
  const earlier = config.plan.settings.find((one) => one.path.join(".") === to);
  if (fault) config.leave(from, `${to} cannot have this value. ${fault}.`);
  else if (!earlier) config.plan.settings.push({ from, path, value });
  else if (earlier.value !== value) config.leave(from, `There is one ${to}, which ${earlier.from} has set.`);
}

function readChannels(config: OldConfig): void {
  const { settings, notes } = config.plan;
  const token = config.take(["telegram", "bot_token"]);
  if (token !== undefined) {
    settings.push({
      from: "telegram.bot_token",
      path: ["plugins", "telegram", "botToken"],
      value: String(token),
    });
    notes.push({
      what: "telegram",
      why: "Stop the old bot, and then run `nahida setup` or restart a local bot.",
    });
  }
  const baseUrl = config.take(["milky", "base_url"]);
  const accessToken = config.take(["milky", "access_token"]);
  const milky: Tree = { baseUrl, accessToken: accessToken === undefined ? undefined : String(accessToken) };
  if (baseUrl !== undefined) {
    noteIfLocal(config, "milky.base_url", baseUrl);
    notes.push({ what: "milky", why: "Events come by webhook here, or through a node's relay. Set one up." });
  }
  for (const id of QQ) {
    const value: Tree = id === "milky" ? milky : {};
    for (const [from, to, schema] of QQ_KEYS) {
      const given = config.take([id, from]);
      value[to] = schema.safeParse(given).data;
      if (given !== undefined && value[to] === undefined)
        config.leave(`${id}.${from}`, "It takes whole numbers.");
    }
    if (!isBlank(value)) settings.push({ from: id, path: ["plugins", id], value });
  }
  if (settings.some(({ path }) => path[0] === "plugins"))
    notes.push({
      what: "access",
      why: "The old bot served strangers. This one waits for an owner to let them in.",
    });
}

function listRest(config: OldConfig): void {
  const keys = Object.entries(config.rest).flatMap(([key, value]) =>
    SECTIONS.includes(key) && isTree(value)
      ? Object.entries(value).map(([inner, one]) => [`${key}.${inner}`, one] as const)
      : [[key, value] as const],
  );
  for (const [key, value] of keys)
    if (!isBlank(value)) config.leave(key, REASONS.get(key) ?? "There is no such setting here.");
}

export function readPythonBot(path: string): Plan {
  const config = new OldConfig(path, emptyPlan());
  const marks = ["app_name", "system_prompt", "default_provider", "db_path", "multimodal", "telegram", ...QQ];
  const { rest, plan } = config;
  if (
    !marks.some((key) => key in rest) &&
    !/"(api_key|base_url)":/.test(JSON.stringify(rest.providers ?? ""))
  )
    throw new ApiError(
      "usage",
      `${path} is no config.yaml of nahida-bot.`,
      "For OpenClaw, name its workspace folder.",
    );

  readProviders(config);
  readChannels(config);
  for (const [from, to] of CORE) setCore(config, from, to, config.take(from.split(".")));
  const name = config.take(["app_name"]);
  if (String(name).replace(/\s+/g, " ") !== STOCK.app_name) setCore(config, "app_name", "name", name);
  const prompt = [config.take(["system_prompt"]), config.take(["router", "system_prompt"])].find(
    (one) => one !== undefined && one !== STOCK.system_prompt,
  );
  if (prompt !== undefined) plan.files.push({ path: "SOUL.md", content: `${prompt}\n` });
  listRest(config);
  return plan;
}
