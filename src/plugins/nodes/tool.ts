import { InputError, type NodeInfo, type Tool } from "nahida-sdk";
import * as z from "zod";

const input = z.strictObject({
  action: z.enum(["list", "describe", "cancel"]).default("list"),
  node: z.string().optional().describe("For describe and cancel."),
  call: z.string().optional().describe("The call to cancel. By default, all that run on the node."),
});

const date = (at?: number): string | undefined => (at === undefined ? undefined : new Date(at).toISOString());

/** What the calls are is left out: another chat's model wrote them, so they would be outside text here. */
function described({ pairedAt, lastSeenAt, calls, ...rest }: NodeInfo): object {
  const running = calls.map(({ id, startedAt }) => ({ id, startedAt: date(startedAt) }));
  return { ...rest, pairedAt: date(pairedAt), lastSeenAt: date(lastSeenAt), calls: running };
}

/** Pairing and revoking are left to the command: a code must not pass through a prompt. */
export const nodesTool: Tool<unknown, z.infer<typeof input>> = {
  name: "nodes",
  description: "List or describe the owner's machines, or cancel what runs on one.",
  input,
  rare: true,
  retrySafe: true,
  async run({ action, node, call }, { nodes }) {
    if (action === "list") {
      const all = await nodes.list();
      if (all.length === 0) return "No node is paired. An owner can pair one with /nodes pair.";
      return all.map(({ name, state, platform, capabilities }) => ({ name, state, platform, capabilities }));
    }
    if (node === undefined) throw new InputError(`To ${action}, name the node.`);
    if (action === "describe") return described(await nodes.describe(node));
    return `Calls cancelled: ${await nodes.cancel(node, call)}.`;
  },
};
