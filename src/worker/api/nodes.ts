import * as routes from "../../api/routes/nodes.ts";
import { listNodes, openPairing, revokeNode } from "../../durable/gateway/node/directory.ts";
import { ADMIN, handle, notFound } from "./handler.ts";
import { slice } from "./pages.ts";

export const NODES = [
  handle(routes.listNodes, async (paging, { env }) => slice(await listNodes(env), paging)),
  handle(routes.pairNode, (given, { env, origin }) => openPairing(env, ADMIN, { ...given, origin })),
  handle(routes.revokeNode, async (_, { env, params }) =>
    (await revokeNode(env, ADMIN, params.name)) ? { revoked: true as const } : notFound("node"),
  ),
];
