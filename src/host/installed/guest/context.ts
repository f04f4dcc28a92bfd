import { explain, type Fetch, type LogFields, type Logger } from "nahida-sdk";
import { errorOf, type Invocation, type LogLevel } from "../wire.ts";

type Ask = (method: string, args: unknown[]) => Promise<unknown>;

export interface GuestContext extends Record<string, unknown> {
  fetch: Fetch;
  log: Logger;
}

/** The one function that a service takes is `defer`, which the host has itself. */
const isData = (value: unknown): boolean => typeof value !== "function";

/** An object on which any path can be called. The host knows which exist. */
function remote(ask: Ask, path: string): unknown {
  return new Proxy((...args: unknown[]) => ask(path, args.filter(isData)), {
    get: (_, key) => (typeof key === "string" && key !== "then" ? remote(ask, `${path}.${key}`) : undefined),
  });
}

function remoteFetch(ask: Ask, tell: (method: string, args: unknown[]) => void): Fetch {
  let made = 0;
  return async (input, init) => {
    const request = new Request(input instanceof Request ? input : String(input), init);
    const { url, method, signal } = request;
    const id = made++;
    const body = request.body && (await request.arrayBuffer());
    signal.throwIfAborted();
    signal.addEventListener("abort", () => tell("abortFetch", [id]), { once: true });
    const follow = init?.redirect === "follow";
    const response = await ask("fetch", [
      { id, url, method, headers: [...request.headers], body, follow },
    ]).catch((error: unknown) => Promise.reject(signal.aborted ? signal.reason : error));
    if (response instanceof Response) return response;
    throw new TypeError("The host gave no response.");
  };
}

function jsonOf(fields: LogFields | undefined): string {
  try {
    return JSON.stringify(fields ?? {}, (_, value) =>
      value instanceof Error || typeof value === "bigint" ? explain(value) : value,
    );
  } catch (error) {
    return JSON.stringify({ unprintable: explain(error) });
  }
}

/** The context that a handler gets in the isolate. `flush` waits for what was sent without waiting. */
export function guestContext(
  { values, reach, door }: Invocation,
  signal: AbortSignal,
): { context: GuestContext; flush(): Promise<unknown> } {
  const ask: Ask = async (method, args) => {
    const outcome = await door(method, args);
    if ("failure" in outcome) throw errorOf(outcome.failure);
    return outcome.value;
  };
  // Calls arrive in order, so the last stands for all.
  let last: Promise<unknown> = Promise.resolve();
  const tell = (method: string, args: unknown[]): void => {
    last = ask(method, args).catch(() => undefined);
  };
  const writer = (level: LogLevel) => (event: string, fields?: LogFields) =>
    tell("log", [level, String(event), jsonOf(fields)]);
  const context = {
    ...values,
    ...Object.fromEntries(reach.map((name) => [name, remote(ask, name)])),
    signal,
    fetch: remoteFetch(ask, tell),
    log: { debug: writer("debug"), info: writer("info"), warn: writer("warn"), error: writer("error") },
    onText: (delta: string) => tell("onText", [delta]),
  };
  return { context, flush: () => last };
}
