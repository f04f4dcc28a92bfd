import type { Protocol } from "../exchange.ts";
import { events, post } from "../openai-sdk.ts";
import type { ResponsesPreset } from "../preset.ts";
import { ResponsesReader } from "./reader.ts";
import { responsesBody } from "./request.ts";

/** OpenAI Responses, with nothing stored at the provider. */
export function responsesProtocol(preset: ResponsesPreset): Protocol {
  return {
    send: (request, context) => post("/responses", responsesBody(request, preset), context),
    events,
    reader: (draft) => new ResponsesReader(draft),
  };
}
