import type { Capability } from "../capability.ts";
import { BROWSER_CAPABILITIES } from "./browsing.ts";
import { exec } from "./exec.ts";
import { MCP_CAPABILITIES } from "./mcp.ts";

export const CAPABILITIES: Capability[] = [exec, ...BROWSER_CAPABILITIES, ...MCP_CAPABILITIES];
