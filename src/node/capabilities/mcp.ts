import type { Capability } from "../capability.ts";

export const MCP_CAPABILITIES: Capability[] = [];
