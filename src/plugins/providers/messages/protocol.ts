import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { Stream } from "@anthropic-ai/sdk/core/streaming";
import { endpoint, type Protocol } from "../exchange.ts";
import type { MessagesPreset } from "../preset.ts";
import { MessagesReader } from "./reader.ts";
import { messagesBody } from "./request.ts";

/**
 * One client serves every connection. It only builds requests, so it holds no key, starts no timer and
 * never retries. Every option that would default to an `ANTHROPIC_*` variable or a file is given.
 */
class RequestBuilder extends BaseAnthropic {
  constructor() {
    super({
      apiKey: "set for each request",
      baseURL: null,
      webhookKey: null,
      openTelemetry: false,
      logLevel: "off",
      maxRetries: 0,
    });
    // No option turns ANTHROPIC_CUSTOM_HEADERS off.
    Reflect.set(this, "_options", {});
  }
}

const builder = new RequestBuilder();

/** Anthropic Messages. */
export function messagesProtocol(preset: MessagesPreset): Protocol {
  return {
    async send(request, { connection, fetch, signal }) {
      const { baseUrl, apiKey, headers } = connection;
      const { url, req } = await builder.buildRequest({
        method: "post",
        path: endpoint(baseUrl, "/v1/messages"),
        headers: {
          // Servers of this protocol are split on which of the two they read.
          authorization: apiKey ? `Bearer ${apiKey}` : null,
          "x-api-key": apiKey || null,
          "anthropic-version": preset.version,
          ...headers,
        },
        body: messagesBody(request, preset),
      });
      return fetch(url, { method: "POST", headers: req.headers, body: req.body, signal });
    },
    events: (response) => Stream.rawEvents(response),
    reader: (draft) => new MessagesReader(draft),
  };
}
