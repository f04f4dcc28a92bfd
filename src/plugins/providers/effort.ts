import type { ModelRequest } from "nahida-sdk";
import { EFFORTS, type Effort, type Preset } from "./preset.ts";

/**
 * The accepted effort nearest to the level asked for, the higher of two that are equally near. Only `off`
 * can give `none`. Undefined when no level was asked for, or the model has no control.
 */
export function chooseEffort({ model, reasoning }: ModelRequest, preset: Preset): Effort | undefined {
  if (!reasoning) return undefined;
  const wanted = EFFORTS.indexOf(reasoning === "off" ? "none" : reasoning === "on" ? "medium" : reasoning);
  const distance = (effort: Effort) => Math.abs(EFFORTS.indexOf(effort) - wanted - 0.1);
  return (preset.models?.[model]?.efforts ?? preset.efforts)
    .filter((effort) => effort !== "none" || reasoning === "off")
    .sort((a, b) => distance(a) - distance(b))[0];
}
