import type { Finding } from "nahida-sdk";
import { variablesOf } from "../../core/settings/layers.ts";
import type { Env } from "../../durable/env.ts";
import { ownersOf } from "../../durable/session/sending/owners.ts";
import { toolListProblems } from "../../durable/status.ts";
import { ADMIN_TOKEN, type Bot } from "../../host/bot.ts";
import { configuredChannels } from "../../host/channels.ts";
import { openDatabase } from "../../store/database.ts";
import { overriddenVariables } from "../api/settings-sources.ts";
import { error, ok, problem, warning } from "./findings.ts";

export function checkSettings(env: Env, bot: Bot): Finding[] {
  const toldElsewhere = bot.models.problems.map(bot.redact);
  const problems = bot.problems
    .filter((text) => !toldElsewhere.includes(text) && !text.startsWith("The plugin "))
    .map((text) =>
      problem("setting_wrong", text, "Correct it where `nahida config get` says that it is set."),
    );
  const overridden = overriddenVariables(env, bot).map(({ path, variable }) =>
    warning(
      "variable_overridden",
      `${variable ?? "A variable"} has no effect, since a saved setting overrides ${path.join(".")}.`,
      `Reset it in the console or run \`nahida config unset ${path.join(".")}\`, or else remove the variable.`,
    ),
  );
  return [ok("settings", "They are valid."), ...problems, ...overridden];
}

export async function checkPlugins(env: Env, bot: Bot): Promise<Finding[]> {
  const troubled = bot.plugins.flatMap(({ plugin: { id }, state, reason }) => {
    if (state === "waiting")
      return warning("plugin_waiting", `${id} is off. ${reason}`, `Enable what it needs, or disable ${id}.`);
    const fix = `Put that right and run \`nahida plugin enable ${id}\`, or disable it.`;
    return state === "error" ? error("plugin_failed", `${id} is in error. ${reason}`, fix) : [];
  });
  const servers = (await toolListProblems(env, bot)).map((text) =>
    warning("tool_server", text, "Check that server's address and headers in the settings."),
  );
  const enabled = bot.plugins.filter(({ state }) => state === "enabled");
  return [ok("plugins", `${enabled.length} are enabled.`), ...troubled, ...servers];
}

export async function checkAccess(env: Env, bot: Bot): Promise<Finding[]> {
  const { access, owners, members, guests, spending } = bot.settings;
  const channels = configuredChannels(bot).map(({ item }) => item.id);
  const channelOf = (identity: string): string => identity.slice(0, identity.indexOf(":"));
  const reachable = (await ownersOf(openDatabase(env.DB), bot)).filter((owner) =>
    channels.includes(channelOf(owner)),
  );
  const findings = [...owners, ...members, ...guests]
    .filter((identity) => !bot.pluginSet.all.channels.has(channelOf(identity)))
    .map((identity) =>
      warning(
        "identity_unknown",
        `The settings give a role on ${channelOf(identity)}, which is no channel.`,
        "Write the identity as /whoami shows it.",
      ),
    );
  if (channels.length === 0)
    findings.push(
      warning(
        "no_channel",
        "Only the web chat is set up.",
        "Connect one under Set-up in the console, or add its token and run `nahida setup`.",
      ),
    );
  else if (reachable.length === 0)
    findings.push(
      error(
        "no_owner",
        "No owner is on any of its channels.",
        "Send the bot a claim code, from Set-up in the console or from `nahida setup`.",
      ),
    );
  if (access === "open") {
    const tokens = Math.floor(spending.botTokens * spending.othersShare).toLocaleString("en");
    const message = `Anyone who finds the bot is served, with up to ${tokens} tokens a day between them.`;
    findings.push(warning("access_open", message, "Unless you mean that, set `access` to pairing."));
  } else {
    findings.push(
      ok("access", access === "pairing" ? "Strangers need an owner's approval." : "Strangers are ignored."),
    );
  }
  if (spending.othersShare === 1) {
    const message = "Guests and members may use up the whole daily cap, and leave owners nothing.";
    findings.push(warning("owners_unreserved", message, "Set spending.othersShare below 1."));
  }
  if (variablesOf(env)(ADMIN_TOKEN) === bot.secretKey) {
    const message = "The admin token is also the key that encrypts the bot's secrets.";
    findings.push(warning("secrets_equal", message, `Give ${ADMIN_TOKEN} a new random value.`));
  }
  return findings;
}
