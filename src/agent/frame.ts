import type { ToolSpec } from "nahida-sdk";
import type { Settings } from "../core/settings/schema.ts";
import { type PromptParts, promptSections, type Section } from "./prompt.ts";
import type { Model } from "./routing.ts";
import { estimateTokens } from "./tokens.ts";

/** Messages get this much even if the system prompt and the tools leave less. */
const LEAST_ROOM = 512;
/** Token counts are estimates, so a tenth of the window is kept free. */
const USABLE = 0.9;

/** All of a request but its messages. */
export interface Frame {
  model: Model;
  sections: Section[];
  system: string;
  tools: ToolSpec[];
  /** Whether the model is told that it can look at an image which is not attached. */
  canLookAgain: boolean;
  maxOutputTokens: number;
  /** Tokens for the whole request, and what the system prompt and the tools take and leave of them. */
  budget: number;
  fixed: number;
  room: number;
  /** Changes with anything above that shapes the prompt. */
  fingerprint: string;
}

/** FNV-1a. A collision costs no more than one rejected request, which is recovered from. */
export function fingerprint(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** How a context window is shared between the request and the answer. */
export function limitsOf(
  model: Model,
  settings: Settings,
  window = model.contextTokens,
): { budget: number; maxOutputTokens: number } {
  const maxOutputTokens = Math.floor(
    Math.min(model.maxOutputTokens, settings.agent.maxOutputTokens, window / 4),
  );
  const budget = Math.floor(Math.min(settings.context.maxTokens, (window - maxOutputTokens) * USABLE));
  return { budget, maxOutputTokens };
}

/** `window` is what the model has proved to take, where that is less than it is said to. */
export function frameFor(
  model: Model,
  settings: Settings,
  prompt: PromptParts & { tools: ToolSpec[] },
  window?: number,
): Frame {
  const { budget, maxOutputTokens } = limitsOf(model, settings, window);
  const tools = model.tools ? prompt.tools : [];
  const sections = promptSections(model.tools ? prompt : { ...prompt, rareTools: [] }, budget);
  const system = sections
    .map((section) => section.text)
    .join("\n\n")
    .toWellFormed();
  const head = system + JSON.stringify(tools);
  const fixed = estimateTokens(head);
  const room = Math.max(LEAST_ROOM, budget - fixed);
  const canLookAgain = model.tools && settings.images.fallback !== "off";
  const shape = fingerprint(`${model.spec} ${model.images} ${canLookAgain} ${room} ${head}`);
  return {
    model,
    sections,
    system,
    tools,
    canLookAgain,
    maxOutputTokens,
    budget,
    fixed,
    room,
    fingerprint: shape,
  };
}
