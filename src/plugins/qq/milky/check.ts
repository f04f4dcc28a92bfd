import type { ChannelFacts, Finding } from "nahida-sdk";
import type { Context } from "./config.ts";

export async function check({ hasSecret }: ChannelFacts, { config }: Context): Promise<Finding[]> {
  // A node's relay needs neither token.
  if (URL.parse(config.baseUrl ?? "")?.hostname.endsWith(".node.invalid")) return [];
  const findings: Finding[] = [];
  if (!hasSecret)
    findings.push({
      code: "webhook_closed",
      level: "error",
      message: "MILKY_WEBHOOK_TOKEN is not set, so every event is refused.",
      fix: "Set it, and give the server the webhook /webhooks/milky?token=<that value>.",
    });
  if (!config.accessToken)
    findings.push({
      code: "server_unguarded",
      level: "warning",
      message:
        "The bot has no token for the Milky server. If that needs none, whoever reaches it has the account.",
      fix: "Give the server an access token, and set MILKY_ACCESS_TOKEN to it.",
    });
  return findings;
}
