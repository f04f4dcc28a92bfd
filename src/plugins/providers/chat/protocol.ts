import { runOnBinding } from "../binding.ts";
import type { Protocol } from "../exchange.ts";
import { post } from "../post.ts";
import type { ChatPreset } from "../preset.ts";
import { ChatReader } from "./reader.ts";
import { chatBody } from "./request.ts";

/** Chat Completions, over HTTP or through the Workers AI binding, which needs no SDK. */
export async function chatProtocol(preset: ChatPreset): Promise<Protocol> {
  const path = preset.addsVersion ? "/v1/chat/completions" : "/chat/completions";
  const sdk = preset.auth === "ai-binding" ? undefined : await import("../openai-sdk.ts");
  return {
    send(request, context, lessons) {
      const body = chatBody(request, preset, lessons);
      if (sdk) return post(sdk.openai, { path, body }, context);
      // A prefix is cached only on the instance that saw it, and this header returns a session there.
      const { model, cacheKey } = request;
      const headers = cacheKey ? { "x-session-affinity": encodeURIComponent(cacheKey) } : undefined;
      return runOnBinding({ model, inputs: body, headers }, context);
    },
    reader: (draft) => new ChatReader(draft, preset),
  };
}
