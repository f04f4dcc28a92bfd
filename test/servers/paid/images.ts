import * as z from "zod";
import { json, serve } from "./server.ts";

/** As the `openai` package describes it, less the models that are shut down and the fields that went with them. */
const request = z.strictObject({
  model: z.enum(["gpt-image-2.6-flare", "gpt-image-2.6-sunburst"]),
  prompt: z.string().min(1).max(32_000),
  n: z.int().min(1).max(10).optional(),
  size: z.enum(["auto", "1024x1024", "1536x1024", "1024x1536"]).optional(),
  quality: z.enum(["auto", "low", "medium", "high", "xhigh", "max"]).optional(),
});

export const imageError = (status, code, message) =>
  json(status, { error: { message, type: "invalid_request_error", param: null, code } });

/** OpenAI's Images API. */
export function startImageServer(key, base64) {
  return serve(({ method, path, headers, body }) => {
    if (headers.authorization !== `Bearer ${key}`)
      return imageError(401, "invalid_api_key", "Incorrect API key.");
    if (`${method} ${path}` !== "POST /v1/images/generations") return imageError(404, null, "Invalid URL.");
    const { error } = request.safeParse(body);
    if (error) return imageError(400, "invalid_value", z.prettifyError(error));
    return json(200, { created: 1, data: [{ b64_json: base64 }], output_format: "png" });
  });
}
