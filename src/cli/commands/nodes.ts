import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { print } from "../terminal.ts";

export async function pair(
  project: Project,
  name: string,
  options: RemoteOptions & { relay?: string[] },
): Promise<void> {
  const pairing = await findBot(project, options).pairNode(name, options.relay);
  const until = new Date(pairing.expiresAt).toLocaleTimeString();
  print(
    options,
    pairing,
    `Run this on the machine, with Node 20 or later, by ${until}:\n\n${pairing.command}`,
  );
}

export async function list(project: Project, options: RemoteOptions): Promise<void> {
  const answer = await findBot(project, options).listNodes();
  const lines = answer.nodes.map(
    ({ name, state, capabilities }) => `${name}: ${state} (${capabilities.join(", ")})`,
  );
  print(options, answer, lines.join("\n") || "No node is paired.");
}

export async function revoke(project: Project, name: string, options: RemoteOptions): Promise<void> {
  print(options, await findBot(project, options).revokeNode(name), `Revoked ${name}.`);
}
