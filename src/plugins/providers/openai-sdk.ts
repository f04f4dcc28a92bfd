import type { ProviderContext } from "nahida-sdk";
import { OpenAI } from "openai/client";
import { _iterSSEMessages } from "openai/core/streaming";
import { endpoint } from "./exchange.ts";

/**
 * One client serves every connection. It only builds requests, so it holds no key, starts no timer and
 * never retries. Every option that would default to an `OPENAI_*` variable is given.
 */
class RequestBuilder extends OpenAI {
  constructor() {
    super({
      apiKey: "set for each request",
      adminAPIKey: null,
      baseURL: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      maxRetries: 0,
    });
    // No option turns OPENAI_CUSTOM_HEADERS off.
    this._options.defaultHeaders = undefined;
  }
}

const builder = new RequestBuilder();

export async function post(path: string, body: object, context: ProviderContext): Promise<Response> {
  const { baseUrl, apiKey, headers } = context.connection;
  const { url, req } = await builder.buildRequest({
    method: "post",
    path: endpoint(baseUrl, path),
    headers: { authorization: apiKey ? `Bearer ${apiKey}` : null, ...headers },
    body,
  });
  return context.fetch(url, { method: "POST", headers: req.headers, body: req.body, signal: context.signal });
}

/** Raw events, because the SDK's parsed stream hides whether `[DONE]` came. */
export function events(response: Response): AsyncIterable<{ data: string }> {
  return _iterSSEMessages(response, new AbortController());
}
