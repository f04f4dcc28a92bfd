import { InputError, type NodeInfo, type NodeService, PermissionDenied, type Plugin } from "nahida-sdk";
import type { Authority } from "../../../protocol/frames.ts";
import { readAddress } from "../../../store/nodes.ts";
import { gatewayOf, listNodes, nameOf, openPairing, revokeNode } from "../../gateway/node/directory.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { nodeCalls } from "./node-calls.ts";

export function nodeService(
  session: Session,
  { caller, sender }: Admitted,
  call: { plugin: Plugin; signal: AbortSignal; isApproved: boolean; isSuspect(): boolean },
): NodeService {
  const { env, chat } = session;
  const by = { actor: caller.identity, session: session.id };
  const isOwnerInPrivate = caller.role === "owner" && chat.kind !== "group";
  const unknown = (name: string): InputError => new InputError(`There is no node ${nameOf(name)}.`);

  function authority(): Authority {
    if (call.isApproved) return "approved";
    if (!isOwnerInPrivate) return "shared";
    return call.isSuspect() && !session.state.isTaintedByNodesOnly ? "tainted" : "owner";
  }

  function requireOwner(): void {
    if (!isOwnerInPrivate) throw new PermissionDenied("Only an owner manages nodes, and only in private.");
  }

  function requireOwnWord(): void {
    requireOwner();
    if (call.isSuspect()) throw new PermissionDenied("After outside text, this needs an owner's approval.");
  }

  async function describe(name: string): Promise<NodeInfo> {
    requireOwner();
    const described = await gatewayOf(env, nameOf(name)).describeNode();
    if (!described) throw unknown(name);
    return described.info;
  }

  return {
    ...nodeCalls(session, { ...call, by, sender, authority }),
    async list() {
      requireOwner();
      return listNodes(env);
    },
    describe,
    async pair(name, { relays = [], url } = {}) {
      requireOwnWord();
      const origin = url === undefined ? await readAddress(await session.database()) : URL.parse(url)?.origin;
      if (!origin) {
        throw new InputError(
          "The bot does not know its own address. Run `nahida setup`, or set plugins.nodes.url.",
        );
      }
      return openPairing(env, by, { name, relays, origin });
    },
    async revoke(name) {
      requireOwnWord();
      if (!(await revokeNode(env, by, name))) throw unknown(name);
    },
    async cancel(name, id) {
      // For a mistyped name, "none cancelled" would read as "none running".
      const node = await describe(name);
      return gatewayOf(env, node.name).cancelNode(by, id);
    },
  };
}
