import { explain, NahidaError } from "../sdk/errors.ts";
import {
  API_ROOT,
  CSRF_HEADER,
  type Given,
  type Output,
  PARAMETER,
  type Route,
  takesQuery,
} from "./route.ts";
import { failure, type Page } from "./shapes.ts";

/** `code` is the API's own, or `unreachable` when no bot answered. `status` is 0 when nothing did. */
export class ApiFailure extends NahidaError {
  override name = "ApiFailure";
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string, options?: { fix?: string; cause?: unknown }) {
    super(message, options);
    this.status = status;
    this.code = code;
  }
}

export interface CallOptions {
  signal?: AbortSignal;
  /** The body of a route that takes an upload. */
  body?: RequestInit["body"];
}

export type CallArguments<R extends Route> =
  Record<never, never> extends Given<R>
    ? [given?: Given<R>, options?: CallOptions]
    : [given: Given<R>, options?: CallOptions];

export interface Client {
  /** Resolves with the JSON answer or, where the route's output is a media type, with the unread response. */
  call<R extends Route>(route: R, ...rest: CallArguments<R>): Promise<Output<R>>;
  /** The address of a `get`, for a link or an image. */
  href<R extends Route>(route: R, given: Given<R>): string;
}

function layOut(route: Route, given: object): { target: string; json?: string } {
  const fields = new Map(Object.entries(given).filter(([, value]) => value !== undefined));
  const path = route.path.replace(PARAMETER, (_, name: string) => {
    const value = encodeURIComponent(fields.get(name));
    fields.delete(name);
    // A URL would resolve these, and so name another route.
    if (/^\.{0,2}$/.test(value)) throw new ApiFailure(0, "invalid", `"${value}" is no ${name}.`);
    return value;
  });
  if (!takesQuery(route))
    return { target: API_ROOT + path, json: JSON.stringify(Object.fromEntries(fields)) };
  const query = String(new URLSearchParams([...fields]));
  return { target: API_ROOT + path + (query && `?${query}`) };
}

/**
 * A client for a browser or for Node. With no `token` it relies on the login cookie.
 *
 * @example
 * const { items } = await createClient({ url, token }).call(listSessions, { limit: 10 });
 */
export function createClient({ url = "", token }: { url?: string; token?: string } = {}): Client {
  const bot = url || "The server";

  async function call(
    route: Route,
    given: object = {},
    { signal, body }: CallOptions = {},
  ): Promise<unknown> {
    const { target, json } = layOut(route, given);
    // `fetch` would refuse these too, with an error that quotes the token.
    if (token !== undefined && !/^[ -~]+$/.test(token))
      throw new ApiFailure(0, "unauthorized", "NAHIDA_ADMIN_TOKEN may hold printable ASCII characters only.");
    const request = {
      method: route.method.toUpperCase(),
      headers: {
        ...(token === undefined ? { [CSRF_HEADER]: "1" } : { authorization: `Bearer ${token}` }),
        "content-type": route.upload ?? "application/json",
      },
      body: body ?? json,
      duplex: "half",
      redirect: "manual",
      signal,
    } as const;
    const response = await fetch(url + target, request).catch((error: unknown) => {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      const why = explain(cause);
      throw new ApiFailure(0, "unreachable", `No answer from ${url || "the bot"}${why && ` (${why})`}.`, {
        cause,
      });
    });
    if (response.ok && typeof route.output === "string") return response;

    const answer: unknown = await response.json().catch(() => undefined);
    // The answer itself is returned, with whatever a newer bot adds to it.
    if (response.ok && typeof route.output !== "string" && route.output.safeParse(answer).success)
      return answer;
    const { status } = response;
    const error = failure.safeParse(answer).data?.error;
    if (error) throw new ApiFailure(status, error.code, error.message, { fix: error.fix });
    throw new ApiFailure(status, "unreachable", `${bot} answered ${status}, but not as a Nahida bot.`);
  }

  // `call` has checked the answer against the route's schema, which the compiler cannot follow.
  return { call: call as Client["call"], href: (route, given) => url + layOut(route, given).target };
}

/** Reads a list to its end. */
export async function allOf<Item>(
  read: (cursor: string | undefined) => Promise<Page<Item>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
  return items;
}
