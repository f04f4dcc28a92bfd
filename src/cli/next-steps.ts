import type { Setup } from "./api.ts";

export function hasProblems({ problems, channels }: Setup): boolean {
  return problems.length > 0 || channels.some(({ error }) => error);
}

/** What the bot at `url` has and what to do next, as lines for the terminal. */
export function describeSetup({ model, channels, claimCode, problems }: Setup, url: string): string {
  const lines = [`Model: ${model ?? "none"}`];
  for (const { id, account, webhook, error } of channels) {
    const details = [account, webhook && `webhook ${webhook}`, error].filter(Boolean);
    lines.push(`Channel ${id}: ${details.join(", ") || "configured"}`);
  }
  lines.push(...problems.map((problem) => `Problem: ${problem}`));

  const steps: string[] = [];
  const missing = [
    ...(model ? [] : ["a model key"]),
    ...(channels.length > 0 ? [] : ["a bot token from @BotFather on Telegram"]),
  ];
  if (missing.length > 0)
    steps.push(`Log in to the console at ${url}, and give it ${missing.join(" and ")}.`);
  if (claimCode) {
    const links = channels.flatMap(({ claimLink }) => (claimLink ? [`, or open ${claimLink}`] : []));
    steps.push(
      `To become its owner, send the bot \`/claim ${claimCode}\` in a private chat${links.join("") || "."}`,
    );
  }
  if (steps.length > 0) lines.push("", "Next:", ...steps.map((step, index) => `  ${index + 1}. ${step}`));
  return lines.join("\n");
}
