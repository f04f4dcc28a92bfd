import { describeSetup, hasProblems } from "../next-steps.ts";
import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { endWithProblems, print } from "../terminal.ts";

export async function setup(
  project: Project,
  options: RemoteOptions & { publicUrl?: string },
): Promise<void> {
  const api = findBot(project, options);
  const deployed = api.url.startsWith("https:");
  // No platform can reach a local address, so a local bot goes on polling unless it is given a public one.
  const url = options.publicUrl ?? (deployed ? api.url : undefined);
  const report = await api.setup({ url, registerWebhooks: url !== undefined });
  print(options, report, describeSetup(report, api.url));
  if (hasProblems(report)) endWithProblems();
}
