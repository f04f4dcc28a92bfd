import {
  Client,
  isJSONRPCRequest,
  type JSONRPCMessage,
  ProtocolErrorCode,
  type RequestOptions,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { type Fetch, NahidaError, type PluginContext } from "nahida-sdk";
import type { ServerConfig } from "./config.ts";
import { explained } from "./errors.ts";

const MAX_BYTES = 8_000_000;
const MAX_REQUESTS = 22;
const GOODBYE_MS = 2000;
/** The caller's signal ends the wait. The library's own minute must not come first. */
const LONGEST_MS = 900_000;

/** Servers that need the handshake from before protocol 2026-07-28. Knowing that saves a request. */
const legacy = new WeakSet<ServerConfig>();

/** Calls `fail` on what would otherwise be retried, or be reported as something else. */
function bounded(fetch: Fetch, fail: (error: NahidaError) => void): Fetch {
  let [requests, bytes] = [0, 0];
  function stop(message: string, cause?: unknown): never {
    const error = new NahidaError(message, { cause });
    fail(error);
    throw error;
  }
  return async (url, init) => {
    // The stream for a server's own notifications would stay open. A broken answer may still be resumed.
    if (init?.method === "GET" && !new Headers(init.headers).has("last-event-id"))
      return new Response(null, { status: 405 });
    if (++requests > MAX_REQUESTS) stop(`The server needs more than ${MAX_REQUESTS} requests to answer.`);
    const response = await fetch(url, init).catch((error: unknown) =>
      stop("The server cannot be reached, or dropped the connection.", error),
    );
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes > MAX_BYTES) stop(`The server's answer has more than ${MAX_BYTES} bytes.`);
        controller.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  };
}

/** Fails a request whose stream ends unanswered, which the library would wait out. */
class Transport extends StreamableHTTPClientTransport {
  override send(
    message: JSONRPCMessage,
    options?: Parameters<StreamableHTTPClientTransport["send"]>[1],
  ): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = {
      code: ProtocolErrorCode.InternalError,
      message: "The connection ended before the answer. The outcome is unknown.",
    };
    // The client ignores a second answer to a request.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** Connects, does the work and ends the MCP session. No timer or stream is left, since they are billed. */
export async function withClient<Result>(
  server: ServerConfig,
  { fetch, signal }: Pick<PluginContext, "fetch" | "signal">,
  work: (client: Client, options: RequestOptions) => Promise<Result>,
): Promise<Result> {
  if (!server.url) throw new NahidaError("The server has no url.", { fix: "Is its variable set?" });
  signal.throwIfAborted();
  const ended = Promise.withResolvers<never>();
  const abort = (): void => ended.reject(signal.reason);
  signal.addEventListener("abort", abort);
  const transport = new Transport(new URL(server.url), {
    fetch: bounded(fetch, ended.reject),
    requestInit: { headers: server.headers },
  });
  const client = new Client(
    { name: "nahida", version: "1.0.0" },
    { versionNegotiation: { mode: legacy.delete(server) ? "legacy" : "auto" } },
  );
  const options = { signal, timeout: LONGEST_MS };
  try {
    const working = client.connect(transport, options).then(() => {
      if (client.getProtocolEra() === "legacy") legacy.add(server);
      return work(client, options);
    });
    return await Promise.race([ended.promise, working]);
  } catch (error) {
    throw explained(error);
  } finally {
    signal.removeEventListener("abort", abort);
    const timer = setTimeout(() => transport.close(), GOODBYE_MS);
    // The server expires a session that it was not told about.
    await transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await transport.close();
  }
}
