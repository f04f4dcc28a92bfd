import type { Capability } from "../capability.ts";
import { exec } from "./exec.ts";

export const CAPABILITIES: Capability[] = [exec];
