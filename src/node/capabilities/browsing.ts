import { browserOn } from "../browser/browser.ts";
import { canvas } from "../browser/canvas.ts";
import { MACHINE_NETWORK } from "../browser/reach.ts";
import type { Capability } from "../capability.ts";

export const BROWSER_CAPABILITIES: Capability[] = [browserOn(MACHINE_NETWORK), canvas];
