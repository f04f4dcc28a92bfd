import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Protocol } from "../exchange.ts";
import { post } from "../post.ts";
import type { MessagesPreset } from "../preset.ts";
import { MessagesReader } from "./reader.ts";
import { messagesBody } from "./request.ts";

/** Every option that would default to an `ANTHROPIC_*` variable or a file is given. */
const anthropic = new BaseAnthropic({
  apiKey: "set for each request",
  authToken: null,
  baseURL: null,
  webhookKey: null,
  openTelemetry: false,
  logLevel: "off",
  maxRetries: 0,
});
// No option turns ANTHROPIC_CUSTOM_HEADERS off.
Reflect.set(anthropic, "_options", {});

/** Anthropic Messages. */
export function messagesProtocol(preset: MessagesPreset): Protocol {
  return {
    send(request, context) {
      // Servers of this protocol are split on whether they read this header or the bearer token.
      const headers = { "x-api-key": context.connection.apiKey || null, "anthropic-version": preset.version };
      return post(anthropic, { path: "/v1/messages", body: messagesBody(request, preset), headers }, context);
    },
    reader: (draft) => new MessagesReader(draft),
  };
}
