import type { AssistantMessage, ModelMessage, ModelRequest, UserContent } from "nahida-sdk";
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { chooseEffort } from "../effort.ts";
import type { Lessons } from "../lessons.ts";
import type { ChatPreset, Effort } from "../preset.ts";
import { ChatNative, type Detail, unpackDetails } from "./native.ts";

/** Stands in where a server demands reasoning that was stripped, or that another model never wrote. */
const NO_REASONING = "(not recorded)";

/** What Gemini takes for the signature of a call that it did not make. */
const UNSIGNED = "skip_thought_signature_validator";

interface WireAssistant extends ChatCompletionAssistantMessageParam {
  reasoning_content?: string;
  reasoning_details?: Detail[];
}

interface ChatBody extends ChatCompletionCreateParamsStreaming {
  thinking?: { type: "enabled" | "disabled" };
  reasoning?: { effort: Effort };
  chat_template_kwargs?: { enable_thinking: boolean };
  cache_control?: { type: "ephemeral" };
  session_id?: string;
}

function nativeOf(message: ModelMessage): ChatNative {
  if (message.role !== "assistant" || !message.native) return {};
  return ChatNative.safeParse(message.native).data ?? {};
}

/** Text alone goes as a string, which is all that some servers take. */
function userContent(content: UserContent[]): string | ChatCompletionContentPart[] {
  if (content.every((part) => part.type === "text")) return content.map((part) => part.text).join("\n\n");
  return content.map((part) =>
    part.type === "text"
      ? { type: "text", text: part.text }
      : { type: "image_url", image_url: { url: `data:${part.mime};base64,${part.base64}` } },
  );
}

function assistantMessage(message: AssistantMessage, preset: ChatPreset, signed: boolean): WireAssistant {
  const native = nativeOf(message);
  const calls = message.toolCalls.map(({ id, name, arguments: input }, position) => {
    // Of parallel calls, Gemini signs and checks only the first.
    const signature = native.signatures?.[position] ?? (signed && position === 0 ? UNSIGNED : undefined);
    return {
      id,
      type: "function" as const,
      function: { name, arguments: input },
      extra_content: signature ? { google: { thought_signature: signature } } : undefined,
    };
  });
  return {
    role: "assistant",
    // Workers AI refuses a null here for some models.
    content: message.text || (preset.auth === "ai-binding" ? "" : null),
    tool_calls: calls.length > 0 ? calls : undefined,
    reasoning_details: unpackDetails(native, message.reasoning),
  };
}

function effortFields(effort: Effort | undefined, preset: ChatPreset): Partial<ChatBody> {
  if (!effort) return {};
  if (preset.effortField === "reasoning") return { reasoning: { effort } };
  if (preset.effortField === "template")
    return { chat_template_kwargs: { enable_thinking: effort !== "none" } };
  if (preset.effortField !== "thinking") return { reasoning_effort: effort };
  if (effort === "none") return { thinking: { type: "disabled" } };
  return { thinking: { type: "enabled" }, reasoning_effort: effort };
}

function cacheFields({ cacheKey, model }: ModelRequest, preset: ChatPreset): Partial<ChatBody> {
  if (!cacheKey) return {};
  const explicit = preset.explicitCache?.some((prefix) => model.startsWith(prefix));
  return {
    ...(preset.cacheKeyField && { [preset.cacheKeyField]: cacheKey }),
    ...(explicit && { cache_control: { type: "ephemeral" } }),
  };
}

export function chatBody(request: ModelRequest, preset: ChatPreset, lessons: Lessons): ChatBody {
  const demanded = lessons.has("reasoning_content");
  const signed = preset.signedCalls ?? lessons.has("thought_signature");
  const tools = preset.noToolChoice && request.toolChoice === "none" ? [] : request.tools;
  let echo = preset.reasoningContent;
  if (echo === "detect") {
    echo = demanded || request.messages.some((message) => nativeOf(message).echo) ? "required" : undefined;
  }
  const placeholder = echo === "required" && (demanded || tools.length > 0) ? NO_REASONING : undefined;

  const messages = request.messages.map((message): ChatCompletionMessageParam => {
    if (message.role === "user") return { role: "user", content: userContent(message.content) };
    if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
    const wire = assistantMessage(message, preset, signed);
    if (echo) wire.reasoning_content = message.reasoning || placeholder;
    return wire;
  });
  if (request.system) messages.unshift({ role: "system", content: request.system });

  return {
    model: request.model,
    stream: true,
    stream_options: preset.usageUnasked ? undefined : { include_usage: true },
    [preset.outputCap ?? "max_tokens"]: request.maxOutputTokens,
    ...effortFields(chooseEffort(request, preset), preset),
    ...cacheFields(request, preset),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
      tool_choice: request.toolChoice === "none" ? "none" : undefined,
    }),
    messages,
  };
}
