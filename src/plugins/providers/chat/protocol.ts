import { ModelError, type ModelRequest, type ProviderContext } from "nahida-sdk";
import type { Protocol } from "../exchange.ts";
import { post } from "../post.ts";
import type { ChatPreset } from "../preset.ts";
import { ChatReader } from "./reader.ts";
import { chatBody } from "./request.ts";

function runOnBinding(request: ModelRequest, inputs: object, { connection, signal }: ProviderContext) {
  if (!connection.ai) {
    throw new ModelError("auth", "This Worker has no Workers AI binding.", {
      fix: "Add an [ai] binding to wrangler.toml and deploy, or set another provider's key.",
    });
  }
  // A prefix is cached only on the instance that saw it, and this header returns a session there.
  const affinity = request.cacheKey && { "x-session-affinity": encodeURIComponent(request.cacheKey) };
  const options = {
    returnRawResponse: true as const,
    signal,
    extraHeaders: { ...connection.headers, ...affinity },
  };
  return connection.ai.run(request.model, inputs, options);
}

/** Chat Completions, over HTTP or through the Workers AI binding, which needs no SDK. */
export async function chatProtocol(preset: ChatPreset): Promise<Protocol> {
  const path = preset.addsVersion ? "/v1/chat/completions" : "/chat/completions";
  const sdk = preset.auth === "ai-binding" ? undefined : await import("../openai-sdk.ts");
  return {
    send(request, context, lessons) {
      const body = chatBody(request, preset, lessons);
      return sdk ? post(sdk.openai, { path, body }, context) : runOnBinding(request, body, context);
    },
    reader: (draft) => new ChatReader(draft, preset),
  };
}
