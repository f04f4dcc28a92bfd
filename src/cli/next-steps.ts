import type { Setup } from "./api.ts";

/** Says how a variable is set, for a bot on this machine or a deployed one. */
export type Place = "local" | "deployed";

function howToSet(name: string, place: Place): string {
  return place === "local"
    ? `add the line ${name}=... to the file .dev.vars and start again`
    : `run \`nahida deploy --secret ${name}\``;
}

export function hasProblems({ problems, channels }: Setup): boolean {
  return problems.length > 0 || channels.some(({ error }) => error);
}

/** What the bot has and what to do next, as lines for the terminal. */
export function describeSetup({ model, channels, claimCode, problems }: Setup, place: Place): string {
  const lines = [`Model: ${model ?? "none"}`];
  for (const { id, account, webhook, error } of channels) {
    const details = [account, webhook && `webhook ${webhook}`, error].filter(Boolean);
    lines.push(`Channel ${id}: ${details.join(", ") || "configured"}`);
  }
  lines.push(...problems.map((problem) => `Problem: ${problem}`));

  const steps: string[] = [];
  if (channels.length === 0) {
    steps.push(
      `Get a bot token from @BotFather on Telegram, then ${howToSet("TELEGRAM_BOT_TOKEN", place)}. For QQ, see docs/channels.`,
    );
  }
  if (!model) {
    steps.push(
      `Give it one model key: ${howToSet("OPENAI_API_KEY", place)}. ANTHROPIC_API_KEY or DEEPSEEK_API_KEY works too.`,
    );
  }
  if (claimCode) {
    const links = channels.flatMap(({ claimLink }) => (claimLink ? [`, or open ${claimLink}`] : []));
    steps.push(
      `To become its owner, send the bot \`/claim ${claimCode}\` in a private chat${links.join("") || "."}`,
    );
  }
  if (steps.length > 0) lines.push("", "Next:", ...steps.map((step, index) => `  ${index + 1}. ${step}`));
  return lines.join("\n");
}
