import type { CallContext, NodeRequest, Tool } from "nahida-sdk";
import * as z from "zod";
import { pictureOf } from "./picture.ts";

const NODE_SECONDS = 60;

const input = z.strictObject({
  action: z.enum(["open", "read", "click", "type", "screenshot", "close"]),
  url: z.string().optional().describe("For open."),
  ref: z.string().optional().describe("For click and type: an element of the last outline, such as e5."),
  text: z.string().optional().describe("For type: replaces what the field holds, or picks a list's option."),
  submit: z.boolean().optional().describe("For type: press Enter afterwards."),
  offset: z.int().min(0).optional().describe("For read: where to go on in a long page."),
  send: z.boolean().optional().describe("For screenshot: also send it to the chat."),
  node: z.string().optional().describe("Which machine. Not needed if there is one."),
});
type Input = z.infer<typeof input>;

async function requestOf({ node, send: _, ...step }: Input, { session }: CallContext): Promise<NodeRequest> {
  return { node, capability: "browser", input: { ...step, session: (await session.status()).id } };
}

export const browserTool: Tool<unknown, Input> = {
  name: "browser",
  description:
    "Drive a web browser on one of the owner's machines. The page stays open between calls. " +
    "open, read, click and type return its outline, with a ref for each element.",
  input,
  rare: true,
  untrusted: true,
  // The node runs a call once, however often it is made.
  retrySafe: true,
  queue: "browser",
  timeoutSeconds: NODE_SECONDS + 60,
  needsApproval: async (given, context) => context.nodes.needsApproval(await requestOf(given, context)),
  async run(given, context) {
    const { nodes, archive, sending, callId } = context;
    const request = await requestOf(given, context);
    const result = await nodes.call({ ...request, id: callId, timeoutSeconds: NODE_SECONDS });
    if (given.action !== "screenshot") return result.text;
    const bytes = await pictureOf(result);
    const { note } = await archive.keepImage(bytes);
    if (!given.send) return note;
    await sending.sendFile({ name: "screenshot.jpg", bytes });
    return `It went to the chat. ${note}`;
  },
};
