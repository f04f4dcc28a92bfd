import type { ModelRequest, ProviderContext } from "nahida-sdk";
import type { Protocol } from "../exchange.ts";
import { events, post } from "../openai-sdk.ts";
import type { ChatPreset } from "../preset.ts";
import { ChatReader } from "./reader.ts";
import { chatBody } from "./request.ts";

const serverOf = (request: ModelRequest, context: ProviderContext) =>
  `${context.connection.baseUrl} ${request.model}`;

/** Chat Completions. */
export function chatProtocol(preset: ChatPreset): Protocol {
  // History shows that an unknown server wants `reasoning_content` only while it holds that server's own
  // payloads. After a cut or a change of model, the server's refusal is the only sign.
  const demanding = new Set<string>();
  return {
    send(request, context) {
      const body = chatBody(request, preset, demanding.has(serverOf(request, context)));
      return post("/chat/completions", body, context);
    },
    events,
    reader: (draft) => new ChatReader(draft, preset),
    rejected(error, request, context) {
      if (error.kind === "signature" && error.message.includes("reasoning_content")) {
        demanding.add(serverOf(request, context));
      }
    },
  };
}
