import type { Protocol } from "../exchange.ts";
import { openai } from "../openai-sdk.ts";
import { post } from "../post.ts";
import type { ResponsesPreset } from "../preset.ts";
import { ResponsesReader } from "./reader.ts";
import { responsesBody } from "./request.ts";

/** OpenAI Responses, with nothing stored at the provider. */
export function responsesProtocol(preset: ResponsesPreset): Protocol {
  return {
    send: (request, context) =>
      post(openai, { path: "/responses", body: responsesBody(request, preset) }, context),
    reader: (draft) => new ResponsesReader(draft),
  };
}
