import type { Capability } from "../capability.ts";
import { BROWSER_CAPABILITIES } from "./browsing.ts";
import { exec } from "./exec.ts";
import { files } from "./files.ts";
import { MCP_CAPABILITIES } from "./mcp.ts";
import { python } from "./python.ts";

export const CAPABILITIES: Capability[] = [exec, files, python, ...BROWSER_CAPABILITIES, ...MCP_CAPABILITIES];
