import type { AssistantMessage, ModelMessage, ModelRequest } from "nahida-sdk";
import type { ResponseCreateParamsStreaming, ResponseInputItem } from "openai/resources/responses/responses";
import { chooseEffort } from "../effort.ts";
import { arrange, type Block } from "../layout.ts";
import type { ResponsesPreset } from "../preset.ts";
import { ResponsesNative, type Slot } from "./native.ts";

const MIN_OUTPUT_TOKENS = 16;
const MAX_CACHE_KEY_CHARS = 64;

function toItem(block: Block<Slot>, reasoning: string | undefined): ResponseInputItem | [] {
  const id = block.slot?.id;
  if (block.type === "call") {
    const { call } = block;
    return { type: "function_call", id, call_id: call.id, name: call.name, arguments: call.arguments };
  }
  if (block.type === "text") {
    const phase = block.slot?.type === "text" ? block.slot.phase : undefined;
    if (!id) return { role: "assistant", content: block.text, phase };
    const content = [{ type: "output_text" as const, text: block.text, annotations: [] }];
    return { type: "message", id, role: "assistant", status: "completed", phase, content };
  }
  const { slot } = block;
  if (slot.type !== "reasoning") return [];
  const item = { type: "reasoning" as const, id: slot.id, summary: [] };
  if (slot.encrypted) return { ...item, encrypted_content: slot.encrypted };
  return reasoning ? { ...item, content: [{ type: "reasoning_text", text: reasoning }] } : [];
}

function assistantItems(message: AssistantMessage): ResponseInputItem[] {
  const slots = (message.native ? ResponsesNative.safeParse(message.native).data : undefined) ?? [];
  let blocks = arrange(message, slots);
  // A reasoning item and the item that it led to are refused without each other.
  const inClear = slots.some((slot) => slot.type === "reasoning" && !slot.encrypted);
  const whole = blocks.filter((block) => block.slot).length === slots.length;
  if (!whole || (inClear && !message.reasoning)) blocks = arrange<Slot>(message, []);
  return blocks.flatMap((block) => toItem(block, message.reasoning));
}

function toItems(message: ModelMessage): ResponseInputItem | ResponseInputItem[] {
  if (message.role === "assistant") return assistantItems(message);
  if (message.role === "tool")
    return { type: "function_call_output", call_id: message.callId, output: message.text };
  return {
    role: "user",
    content: message.content.map((part) =>
      part.type === "text"
        ? { type: "input_text", text: part.text }
        : { type: "input_image", detail: "auto", image_url: `data:${part.mime};base64,${part.base64}` },
    ),
  };
}

export function responsesBody(request: ModelRequest, preset: ResponsesPreset): ResponseCreateParamsStreaming {
  const effort = chooseEffort(request, preset);
  return {
    model: request.model,
    stream: true,
    store: false,
    max_output_tokens: Math.max(MIN_OUTPUT_TOKENS, request.maxOutputTokens),
    reasoning: effort && { effort, summary: request.reasoning === "off" ? undefined : "auto" },
    prompt_cache_key: preset.cacheKey && request.cacheKey?.slice(-MAX_CACHE_KEY_CHARS),
    ...(request.tools.length > 0 && {
      // Left unsaid, `strict` is tried, which makes every optional parameter required.
      tools: request.tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        parameters,
        strict: false,
      })),
      tool_choice: request.toolChoice === "none" ? "none" : undefined,
    }),
    instructions: request.system || undefined,
    input: request.messages.flatMap(toItems),
  };
}
