import type { NodeRequest, Tool } from "nahida-sdk";
import * as z from "zod";
import { type Config, MAX_WAIT_SECONDS } from "./config.ts";

const DEFAULT_SECONDS = { foreground: 600, background: 3600 };
/** Long enough to learn that a background command could not start. */
const START_SECONDS = 0.5;

const input = z.strictObject({
  argv: z
    .array(z.string())
    .min(1)
    .describe('The program and its arguments. No shell reads them: for pipes, use ["sh", "-c", "..."].'),
  node: z.string().optional().describe("Which machine. Not needed if there is one."),
  cwd: z.string().optional().describe("The folder to run in."),
  timeoutSeconds: z.number().positive().max(86_400).optional().describe("600, or 3600 in the background."),
  background: z.boolean().optional().describe("Do not wait. The result comes when the command ends."),
});
type Input = z.infer<typeof input>;

function requestOf({ node, argv, cwd }: Input): NodeRequest {
  return { node, capability: "exec", input: { argv, cwd } };
}

export const execTool: Tool<Config, Input> = {
  name: "exec",
  description: "Run a program on one of the owner's machines.",
  input,
  rare: true,
  untrusted: "node",
  // The node runs a call once, however often it is made.
  retrySafe: true,
  timeoutSeconds: MAX_WAIT_SECONDS + 60,
  needsApproval: (given, { nodes }) => nodes.needsApproval(requestOf(given)),
  async run(given, { nodes, config, callId, defer }) {
    const { background, timeoutSeconds = DEFAULT_SECONDS[background ? "background" : "foreground"] } = given;
    const call = { ...requestOf(given), id: callId, timeoutSeconds };
    return (await nodes.callOrDefer(call, background ? START_SECONDS : config.waitSeconds, defer)).text;
  },
};
