import { ChannelError, explain, type Fetch } from "nahida-sdk";
import type { Env } from "../../env.ts";
import { NODE_PREFIX } from "../node/names.ts";
import { FAILURE_HEADER, RELAY_PATH } from "./requests.ts";

/** No resolver may answer for `.invalid` (RFC 6761), and no public fetch accepts it. */
const RELAY_HOST = /^([a-z0-9-]{1,32})\.([a-z0-9-]{1,32})\.node\.invalid$/;

async function fetchRelayed(env: Env, relay: string, node: string, request: Request): Promise<Response> {
  const { signal } = request;
  signal.throwIfAborted();
  const id = crypto.randomUUID();
  const gateway = env.GATEWAYS.getByName(NODE_PREFIX + node);
  // The gateway would notice that its caller has gone only when it next had bytes to pass on.
  const abort = (): void => void gateway.abortRelayed(id).catch(() => undefined);
  const release = (): void => signal.removeEventListener("abort", abort);
  signal.addEventListener("abort", abort, { once: true });
  function fail(reason: string, mayHaveArrived: boolean): never {
    release();
    signal.throwIfAborted();
    throw new ChannelError(`The relay ${relay} on node ${node} failed. ${reason}`, { mayHaveArrived });
  }
  const broke = (error: unknown): never => fail(`It broke off: ${explain(error)}`, true);

  const { pathname, search } = new URL(request.url);
  const query = new URLSearchParams({ id, relay, path: pathname + search });
  const response = await gateway
    .fetch(`http://gateway${RELAY_PATH}?${query}`, new Request(request, { redirect: "manual" }))
    .catch(broke);
  const failure = response.headers.get(FAILURE_HEADER);
  if (failure) fail(await response.text(), failure !== "unsent");
  const reader = response.body?.getReader();
  if (!reader) {
    release();
    return response;
  }
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await reader.read().catch(broke);
      if (!done) return controller.enqueue(value);
      release();
      controller.close();
    },
    cancel() {
      release();
      abort();
      reader.cancel().catch(() => undefined);
    },
  });
  return new Response(body, response);
}

/** The platform's `fetch`, but that `http://RELAY.NODE.node.invalid` leads to a service beside a node. */
export function fetchWithRelays(env: Env): Fetch {
  return (input, init) => {
    const { hostname } = new URL(input instanceof Request ? input.url : input);
    const [, relay, node] = RELAY_HOST.exec(hostname) ?? [];
    return relay && node ? fetchRelayed(env, relay, node, new Request(input, init)) : fetch(input, init);
  };
}
