import { ApiFailure, allOf, type CallArguments, type Client, createClient } from "../api/client.ts";
import type { Given, Item, Output, Route } from "../api/route.ts";
import { listNodes, pairNode, revokeNode } from "../api/routes/nodes.ts";
import { pollChannel, readStatus, setUp } from "../api/routes/setup.ts";
import { ApiError } from "../node/exit-codes.ts";
import { explain } from "../sdk/errors.ts";

const CALL_TIMEOUT_MS = 60_000;
/** The bot holds a poll for up to a minute. */
const POLL_TIMEOUT_MS = 90_000;

export type Status = Output<typeof readStatus>;
export type Setup = Output<typeof setUp>;

export interface Api {
  url: string;
  /** A call that brings no signal of its own has a minute, unless it streams. */
  call: Client["call"];
  /** Where a route's WebSocket is opened, and with what. */
  socketRequest<R extends Route>(route: R, given: Given<R>): { url: string; headers: Record<string, string> };
  status(): Promise<Status>;
  setup(request: { url?: string; registerWebhooks: boolean }): Promise<Setup>;
  poll(channel: string, cursor: string | undefined): Promise<Output<typeof pollChannel>>;
  pairNode(name: string, relays?: string[]): Promise<Output<typeof pairNode>>;
  listNodes(): Promise<{ nodes: Item<typeof listNodes>[] }>;
  revokeNode(name: string): Promise<object>;
}

/** The failure in the terminal's words, and with its exit code. */
function reworded(url: string, error: unknown): unknown {
  if (!(error instanceof ApiFailure)) return error;
  if (error.status === 401)
    return new ApiError(
      "unauthorized",
      `${url} refused the admin token.`,
      "Set NAHIDA_ADMIN_TOKEN to this bot's.",
    );
  if (explain(error.cause) === "bad port")
    return new ApiError("port", `Browsers and fetch refuse the port of ${url}.`, "Choose another.");
  return new ApiError(error.code, error.message, error.fix);
}

/** A client for `/api/v1`. `signal` ends every call that is under way. */
export function connect(url: string, token: string, signal?: AbortSignal): Api {
  const client = createClient({ url, token });

  function call<R extends Route>(route: R, ...rest: CallArguments<R>): Promise<Output<R>> {
    const streams = route.upload !== undefined || typeof route.output === "string";
    const own = rest[1]?.signal ?? (streams ? undefined : AbortSignal.timeout(CALL_TIMEOUT_MS));
    rest[1] = { ...rest[1], signal: AbortSignal.any([own, signal].filter((one) => one !== undefined)) };
    return client.call(route, ...rest).catch((error: unknown) => Promise.reject(reworded(url, error)));
  }

  return {
    url,
    call,
    socketRequest: (route, given) => ({
      url: client.href(route, given),
      headers: { authorization: `Bearer ${token}` },
    }),
    status: () => call(readStatus),
    setup: (request) => call(setUp, request),
    poll: (id, cursor) => call(pollChannel, { id, cursor }, { signal: AbortSignal.timeout(POLL_TIMEOUT_MS) }),
    pairNode: (name, relays) => call(pairNode, { name, relays }),
    listNodes: async () => ({ nodes: await allOf((cursor) => call(listNodes, { cursor, limit: 200 })) }),
    revokeNode: (name) => call(revokeNode, { name }),
  };
}
