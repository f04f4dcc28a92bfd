import * as z from "zod";
import { ApiError, refusalIn } from "../node/exit-codes.ts";
import { explain } from "../sdk/errors.ts";

const CALL_TIMEOUT_MS = 60_000;
/** The bot holds a poll for up to a minute. */
const POLL_TIMEOUT_MS = 90_000;

// Loose, so that --json also shows what a newer bot adds.
const status = z.looseObject({
  version: z.string(),
  model: z.string().nullable(),
  channels: z.array(z.string()),
  claimed: z.boolean(),
  problems: z.array(z.string()),
});

const setup = z.looseObject({
  claimCode: z.string().nullable(),
  model: z.string().nullable(),
  channels: z.array(
    z.looseObject({
      id: z.string(),
      account: z.string().optional(),
      claimLink: z.string().optional(),
      webhook: z.string().optional(),
      error: z.string().optional(),
    }),
  ),
  problems: z.array(z.string()),
});

const poll = z.discriminatedUnion("status", [
  z.object({ status: z.literal("polled"), cursor: z.string().optional() }),
  z.object({ status: z.literal("off"), reason: z.string() }),
]);

const pairing = z.looseObject({ command: z.string(), expiresAt: z.number() });
const nodes = z.looseObject({
  nodes: z.array(z.looseObject({ name: z.string(), state: z.string(), capabilities: z.array(z.string()) })),
});

export type Status = z.infer<typeof status>;
export type Setup = z.infer<typeof setup>;

export interface Api {
  url: string;
  status(): Promise<Status>;
  setup(request: { url?: string; registerWebhooks: boolean }): Promise<Setup>;
  poll(channel: string, cursor: string | undefined): Promise<z.infer<typeof poll>>;
  pairNode(name: string, relays?: string[]): Promise<z.infer<typeof pairing>>;
  listNodes(): Promise<z.infer<typeof nodes>>;
  revokeNode(name: string): Promise<object>;
}

function unreachable(url: string, error: unknown): ApiError {
  const cause = explain(error instanceof Error ? (error.cause ?? error) : error);
  if (cause === "bad port") {
    return new ApiError("port", `Browsers and fetch refuse the port of ${url}.`, "Choose another.");
  }
  return new ApiError("unreachable", `No answer from ${url}${cause && ` (${cause})`}.`);
}

/** A client for `/api/v1`. `signal` ends every call that is under way. */
export function connect(url: string, adminToken: string, signal?: AbortSignal): Api {
  // `fetch` would refuse these too, with an error that quotes the token.
  if (!/^[ -~]+$/.test(adminToken)) {
    throw new ApiError("unauthorized", "NAHIDA_ADMIN_TOKEN may hold printable ASCII characters only.");
  }

  async function call<T>(
    path: string,
    schema: z.ZodType<T>,
    body?: object,
    ms = CALL_TIMEOUT_MS,
  ): Promise<T> {
    const response = await fetch(`${url}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${adminToken}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.any([AbortSignal.timeout(ms), ...(signal ? [signal] : [])]),
    }).catch((error) => Promise.reject(unreachable(url, error)));
    const json: unknown = await response.json().catch(() => undefined);

    const result = schema.safeParse(json);
    if (response.ok && result.success) return result.data;
    const refusal = refusalIn(json, url, response.status);
    if (refusal.code !== "unauthorized") throw refusal;
    throw new ApiError(
      "unauthorized",
      `${url} refused the admin token.`,
      "Set NAHIDA_ADMIN_TOKEN to this bot's.",
    );
  }

  return {
    url,
    status: () => call("status", status),
    setup: (request) => call("setup", setup, request),
    poll: (channel, cursor) =>
      call(`channels/${encodeURIComponent(channel)}/poll`, poll, { cursor }, POLL_TIMEOUT_MS),
    pairNode: (name, relays) => call("nodes/pairings", pairing, { name, relays }),
    listNodes: () => call("nodes", nodes),
    revokeNode: (name) => call(`nodes/${encodeURIComponent(name)}/revoke`, z.looseObject({}), {}),
  };
}
