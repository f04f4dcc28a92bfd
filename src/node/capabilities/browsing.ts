import type { Capability } from "../capability.ts";

export const BROWSER_CAPABILITIES: Capability[] = [];
