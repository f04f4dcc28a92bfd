import { ModelError, type ProviderContext } from "nahida-sdk";

type HeaderChanges = Record<string, string | null | undefined>;

/**
 * An official client, used only to build requests. So it holds no key, starts no timer and never retries,
 * and one serves every connection.
 */
interface RequestBuilder {
  buildRequest(options: {
    method: "post";
    path: string;
    headers: HeaderChanges;
    body: object;
  }): Promise<{ req: Pick<RequestInit, "headers" | "body"> }>;
}

/** `path` under the base URL, which may have a query of its own. A `/v1` that both have is not doubled. */
function endpoint(baseUrl: string, path: string): string {
  return baseUrl.replace(path.startsWith("/v1/") ? /(?:\/v1)?\/*(\?|$)/ : /\/*(\?|$)/, `${path}$1`);
}

export async function post(
  builder: RequestBuilder,
  { path, body, headers }: { path: string; body: object; headers?: HeaderChanges },
  { connection, fetch, signal }: ProviderContext,
): Promise<Response> {
  const authorization = connection.apiKey ? `Bearer ${connection.apiKey}` : null;
  const url = endpoint(connection.baseUrl, path);
  const { req } = await builder
    .buildRequest({
      method: "post",
      path: url,
      headers: { authorization, ...headers, ...connection.headers },
      body,
    })
    .catch(() => {
      // The runtime's own error quotes the value.
      throw new ModelError("auth", "The provider's key, base URL or headers cannot be sent over HTTP.", {
        fix: "Enter them again, with no line break or other stray character.",
      });
    });
  return fetch(url, { method: "POST", headers: req.headers, body: req.body, signal });
}
