import * as z from "zod";
import { NODE_NAME } from "../../protocol/frames.ts";

const relay = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "Give an http or https address, such as http://127.0.0.1:11434." })
    .regex(/^[^?#@]*$/, "Give no query or password here. A secret goes under headers.")
    .transform((url) => new URL(url).href.replace(/\/+$/, "")),
  headers: z
    .record(
      z.string().regex(/^[\w-]+$/),
      z.string().regex(/^[ -~]*$/, "It holds a character that HTTP does not allow."),
    )
    .default({}),
  events: z
    .string()
    .regex(/^\/[^#\s]*$/, "Give the path of the WebSocket, such as /event.")
    .optional(),
  maxEvents: z.int().min(1).max(1_000_000).default(50_000),
});
export type RelaySettings = z.infer<typeof relay>;

export const relaysSchema = z
  .record(z.string().regex(NODE_NAME), relay, {
    error: ({ code }) =>
      code === "invalid_key" ? "A relay's name is 1 to 32 of a-z, 0-9 and -." : undefined,
  })
  .default({});
