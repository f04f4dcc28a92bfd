import type { CallToolResult, ListToolsResult } from "@modelcontextprotocol/client";
import type { ListContext, NodeRequest, NodeResult, SourceCall, ToolContext } from "nahida-sdk";
import { NahidaError, readBody } from "nahida-sdk";

const MAX_BYTES = 8_000_000;
/** The tool's own timeout cancels the call first. */
const LONGEST_SECONDS = 900;

/** A node is trusted no more than a server is, so its answer is bounded and checked again. */
async function jsonOf(result: NodeResult): Promise<unknown> {
  const bytes = await readBody({ body: result.body ?? null }, MAX_BYTES);
  if (!bytes) throw new NahidaError(`The server's answer has more than ${MAX_BYTES} bytes.`);
  return JSON.parse(new TextDecoder().decode(bytes));
}

export function requestOf(node: string, { server, tool, input }: SourceCall): NodeRequest {
  return { node, capability: "mcp", input: { server, tool: tool.name, arguments: input } };
}

export async function listOnNode(
  node: string,
  server: string,
  context: ListContext,
): Promise<ListToolsResult> {
  const listed = await jsonOf(await context.askNode({ node, capability: "mcp", input: { server } }));
  const { isSpecType } = await import("@modelcontextprotocol/client");
  if (isSpecType.ListToolsResult(listed)) return listed;
  throw new NahidaError("The node's answer is not a list of tools.");
}

export async function callOnNode(
  node: string,
  call: SourceCall,
  context: ToolContext,
): Promise<CallToolResult> {
  const placed = { ...requestOf(node, call), id: context.callId, timeoutSeconds: LONGEST_SECONDS };
  const result = await jsonOf(await context.nodes.call(placed));
  const { isSpecType } = await import("@modelcontextprotocol/client");
  if (isSpecType.CallToolResult(result)) return { ...result, content: result.content ?? [] };
  throw new NahidaError("The node's answer is not a tool's result.");
}
