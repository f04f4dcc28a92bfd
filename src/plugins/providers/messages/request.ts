import type {
  ContentBlockParam,
  MessageCreateParamsStreaming,
} from "@anthropic-ai/sdk/resources/messages/messages";
import type { AssistantMessage, ModelMessage, ModelRequest, UserContent } from "nahida-sdk";
import { chooseEffort } from "../effort.ts";
import { arrange } from "../layout.ts";
import type { MessagesPreset } from "../preset.ts";
import { MessagesNative, type Slot } from "./native.ts";

interface Turn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

const CACHE = { type: "ephemeral" } as const;
const MIN_BUDGET = 1024;
const BUDGETS = { minimal: MIN_BUDGET, low: 2048, medium: 8192, high: 16_384, xhigh: 32_768, max: 65_536 };
/** Claude up to 4.5 thinks to a budget. Later models refuse one. */
const BUDGET_CLAUDE = /claude-(3|[a-z]+-4([-.][015]\b|-\d{8}|$))/;

/** Each message's slots. Thinking may be missing only from the front, so one loss drops all before it. */
function slotsByMessage(messages: ModelMessage[]): Map<ModelMessage, Slot[]> {
  const slots = new Map<ModelMessage, Slot[]>();
  for (const message of messages) {
    if (message.role !== "assistant" || !message.native) continue;
    const native = MessagesNative.safeParse(message.native).data;
    if (native && native.chars === (message.reasoning?.length ?? 0)) slots.set(message, native.slots);
    else slots.clear();
  }
  return slots;
}

function assistantBlocks(message: AssistantMessage, slots: Slot[]): ContentBlockParam[] {
  return arrange(message, slots).flatMap((block): ContentBlockParam | [] => {
    if (block.type === "text") return { type: "text", text: block.text };
    if (block.type === "call") {
      const { id, name, arguments: input } = block.call;
      return { type: "tool_use", id, name, input: JSON.parse(input) };
    }
    const { slot } = block;
    if ("redacted" in slot) return { type: "redacted_thinking", data: slot.redacted };
    if (!("signature" in slot)) return [];
    const thinking = message.reasoning?.slice(slot.from, slot.to) ?? "";
    return { type: "thinking", thinking, signature: slot.signature };
  });
}

function userBlock(part: UserContent): ContentBlockParam | [] {
  if (part.type === "text") return part.text.trim() ? { type: "text", text: part.text } : [];
  return { type: "image", source: { type: "base64", media_type: part.mime, data: part.base64 } };
}

/** Tool results, and what the user says after them, make one user turn. */
function toTurns(messages: ModelMessage[]): Turn[] {
  const slots = slotsByMessage(messages);
  const turns: Turn[] = [];
  for (const message of messages) {
    if (message.role === "assistant") {
      turns.push({ role: "assistant", content: assistantBlocks(message, slots.get(message) ?? []) });
      continue;
    }
    const content: ContentBlockParam[] =
      message.role === "user"
        ? message.content.flatMap(userBlock)
        : [
            {
              type: "tool_result",
              tool_use_id: message.callId,
              content: message.text,
              is_error: message.isError || undefined,
            },
          ];
    const last = turns.at(-1);
    if (last?.role === "user") last.content.push(...content);
    else turns.push({ role: "user", content });
  }
  return turns;
}

/** Whether a tool round is under way that does not begin with thinking. */
function roundLacksThinking(turns: Turn[]): boolean {
  const asked = turns.findLastIndex(
    ({ role, content }) => role === "user" && content[0]?.type !== "tool_result",
  );
  const first = turns[asked + 1]?.content[0]?.type;
  return first !== undefined && first !== "thinking" && first !== "redacted_thinking";
}

function thinkingFields(
  request: ModelRequest,
  preset: MessagesPreset,
  turns: Turn[],
): Pick<MessageCreateParamsStreaming, "thinking" | "output_config"> {
  const effort = chooseEffort(request, preset);
  if (!effort) return {};
  const claude = request.model.includes("claude");
  if (claude && !BUDGET_CLAUDE.test(request.model)) {
    // Several of these refuse `disabled`. Low effort is the least thinking that all accept.
    if (effort === "none") return { output_config: { effort: "low" } };
    return {
      thinking: { type: "adaptive", display: "summarized" },
      output_config: { effort: effort === "minimal" ? "low" : effort },
    };
  }
  if (effort === "none") return { thinking: { type: "disabled" } };
  if (!claude && preset.thinking === "switch") return { thinking: { type: "adaptive" } };
  // The budget comes out of the output cap, so half is left for the answer.
  const budget = Math.min(BUDGETS[effort], Math.floor(request.maxOutputTokens / 2));
  if (budget < MIN_BUDGET || roundLacksThinking(turns)) return {};
  return { thinking: { type: "enabled", budget_tokens: budget } };
}

export function messagesBody(request: ModelRequest, preset: MessagesPreset): MessageCreateParamsStreaming {
  const turns = toTurns(request.messages);
  const cache = request.cacheKey ? CACHE : undefined;
  const last = turns.at(-1)?.content.at(-1);
  if (cache && last && preset.cacheMark === "block") Object.assign(last, { cache_control: cache });
  return {
    model: request.model,
    stream: true,
    max_tokens: request.maxOutputTokens,
    ...thinkingFields(request, preset, turns),
    cache_control: preset.cacheMark === "request" ? cache : undefined,
    ...(request.tools.length > 0 && {
      tools: request.tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: "object" },
      })),
      tool_choice: request.toolChoice === "none" ? { type: "none" } : undefined,
    }),
    // A mark of its own keeps the tools and the system prompt cached across a cut in the history.
    system: request.system.trim()
      ? [{ type: "text", text: request.system, cache_control: cache }]
      : undefined,
    messages: turns,
  };
}
