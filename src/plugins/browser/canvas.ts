import type { NodeRequest, Tool } from "nahida-sdk";
import * as z from "zod";
import { pictureOf } from "./picture.ts";

const NODE_SECONDS = 30;

const input = z.strictObject({
  html: z.string().describe("Inline all styles, scripts and images: there is no network."),
  width: z.int().optional().describe("In pixels. 800 by default, 2000 at most."),
  height: z.int().optional().describe("By default, that of the content. 4000 at most."),
  caption: z.string().max(1000).optional(),
  node: z.string().optional().describe("Which machine. Not needed if there is one."),
});
type Input = z.infer<typeof input>;

function requestOf({ node, html, width, height }: Input): NodeRequest {
  return { node, capability: "canvas", input: { html, width, height } };
}

export const canvasTool: Tool<unknown, Input> = {
  name: "canvas",
  description: "Render HTML or SVG on one of the owner's machines, and send the picture to this chat.",
  input,
  rare: true,
  untrusted: true,
  timeoutSeconds: NODE_SECONDS + 60,
  needsApproval: (given, { nodes }) => nodes.needsApproval(requestOf(given)),
  async run(given, { nodes, sending, callId }) {
    const result = await nodes.call({ ...requestOf(given), id: callId, timeoutSeconds: NODE_SECONDS });
    const bytes = await pictureOf(result);
    const { id } = await sending.sendFile({ name: "canvas.png", bytes, caption: given.caption });
    return `The picture went to the chat, and is kept as ${id}.\n${result.text}`.trim();
  },
};
