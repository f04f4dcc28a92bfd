import { type CallContext, type NodeRequest, PermissionDenied } from "nahida-sdk";

/** Past the longest that a node can be set to allow, so that its own limit is the one reported. */
export const PYTHON_SECONDS = 310;

export function pythonRequest(
  { code, node }: { code: string; node?: string },
  { caller }: CallContext,
): NodeRequest {
  if (caller.role !== "owner") throw new PermissionDenied("Only an owner may run Python. Use JavaScript.");
  return { node, capability: "python", input: { code } };
}
