import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { endWithProblems, print } from "../terminal.ts";

export async function status(project: Project, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const report = await api.status();
  const lines = [
    `Nahida ${report.version} at ${api.url}`,
    `Model: ${report.model ?? "none"}`,
    `Channels: ${report.channels.join(", ") || "none"}`,
    `Owner: ${report.claimed ? "yes" : "none yet; `nahida setup` shows the claim code"}`,
    ...report.problems.map((problem) => `Problem: ${problem}`),
  ];
  print(options, report, lines);
  if (report.problems.length > 0) endWithProblems();
}
