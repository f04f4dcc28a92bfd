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
import { plainSchema } from "./plain-schema.ts";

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

/** Text alone goes as a string, which is all that some servers take. */
function userContent(content: UserContent[]): string | ChatCompletionContentPart[] {
  if (content.every((part) => part.type === "text")) return content.map((part) => part.text).join("\n\n");
  return content.map((part) =>
    part.type === "text"
      ? { type: "text", text: part.text }
      : { type: "image_url", image_url: { url: `data:${part.mime};base64,${part.base64}` } },
  );
}

function assistantMessage(message: AssistantMessage, native: ChatNative, preset: ChatPreset): WireAssistant {
  const calls = message.toolCalls.map(({ id, name, arguments: input }, position) => {
    // Of parallel calls, Gemini signs and checks only the first.
    const signature =
      native.signatures?.[position] ?? (preset.signedCalls && position === 0 ? UNSIGNED : undefined);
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

function withLessons(preset: ChatPreset, lessons: Lessons): ChatPreset {
  return {
    ...preset,
    ...(lessons.has("send reasoning_content") && { reasoningContent: "always" }),
    ...(lessons.has("omit reasoning_content") && { reasoningContent: undefined }),
    ...(lessons.has("send thought_signature") && { signedCalls: true }),
    ...(lessons.has("send max_completion_tokens") && { outputCap: "max_completion_tokens" }),
    ...(lessons.has("omit stream_options") && { usageUnasked: true }),
  };
}

function wireMessages(messages: ModelMessage[], preset: ChatPreset): ChatCompletionMessageParam[] {
  let echo = preset.reasoningContent;
  return messages.map((message) => {
    if (message.role === "user") return { role: "user", content: userContent(message.content) };
    if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
    const native = (message.native ? ChatNative.safeParse(message.native).data : undefined) ?? {};
    const wire = assistantMessage(message, native, preset);
    // From here on only: a change to the earlier messages would lose the cache.
    if (echo === "detect" && native.echo) echo = "always";
    if (echo === "always") wire.reasoning_content = message.reasoning || NO_REASONING;
    if (echo === "known") wire.reasoning_content = message.reasoning;
    return wire;
  });
}

export function chatBody(request: ModelRequest, declared: ChatPreset, lessons: Lessons): ChatBody {
  const preset = withLessons(declared, lessons);
  const tools = preset.noToolChoice && request.toolChoice === "none" ? [] : request.tools;
  const plain = lessons.has("send plain schemas");
  const messages = wireMessages(request.messages, preset);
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
        function: { name, description, parameters: plain ? plainSchema(parameters) : parameters },
      })),
      tool_choice: request.toolChoice === "none" ? "none" : undefined,
    }),
    messages,
  };
}
