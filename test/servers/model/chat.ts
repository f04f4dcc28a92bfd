import * as z from "zod";
import type { Dialect } from "./dialects.ts";
import { checkFields, demand, digest, parse, parseArguments, parseDataUrl } from "./rules.ts";
import type { Script, SeenMessage, Wire } from "./types.ts";

const TextPart = z.strictObject({ type: z.literal("text"), text: z.string().min(1) });
const ImagePart = z.strictObject({
  type: z.literal("image_url"),
  image_url: z.strictObject({ url: z.string() }),
});

const Assistant = z.strictObject({
  role: z.literal("assistant"),
  content: z.string().nullish(),
  tool_calls: z
    .array(
      z.strictObject({
        id: z.string(),
        type: z.literal("function"),
        function: z.strictObject({ name: z.string(), arguments: z.string() }),
        extra_content: z
          .strictObject({ google: z.strictObject({ thought_signature: z.string() }) })
          .optional(),
      }),
    )
    .min(1)
    .optional(),
  reasoning_content: z.string().optional(),
  reasoning_details: z
    .array(
      z.strictObject({
        type: z.literal("reasoning.text"),
        index: z.number(),
        format: z.string(),
        text: z.string(),
        signature: z.string(),
      }),
    )
    .optional(),
});

const Body = z.strictObject({
  model: z.string().min(1),
  messages: z.array(
    z.discriminatedUnion("role", [
      z.strictObject({ role: z.literal("system"), content: z.string().min(1) }),
      z.strictObject({
        role: z.literal("user"),
        content: z.union([z.string(), z.array(z.discriminatedUnion("type", [TextPart, ImagePart]))]),
      }),
      Assistant,
      z.strictObject({ role: z.literal("tool"), tool_call_id: z.string(), content: z.string() }),
    ]),
  ),
  stream: z.literal(true),
  tools: z
    .array(
      z.strictObject({
        type: z.literal("function"),
        function: z.strictObject({
          name: z.string(),
          description: z.string().optional(),
          parameters: z.looseObject({ type: z.literal("object") }),
        }),
      }),
    )
    .min(1)
    .optional(),
  tool_choice: z.enum(["auto", "none"], "A forced tool_choice is not supported.").optional(),
  stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
  max_tokens: z.int().positive().optional(),
  max_completion_tokens: z.int().positive().optional(),
  reasoning_effort: z.string().optional(),
  reasoning: z.strictObject({ effort: z.string() }).optional(),
  thinking: z.strictObject({ type: z.enum(["enabled", "disabled"]) }).optional(),
  cache_control: z.strictObject({ type: z.literal("ephemeral") }).optional(),
  session_id: z.string().max(256).optional(),
  chat_template_kwargs: z.strictObject({ enable_thinking: z.boolean() }).optional(),
});
type Body = z.infer<typeof Body>;

const COMMON_FIELDS = ["model", "messages", "stream", "tools", "tool_choice"];
const SIGNATURE = { kind: "signature" } as const;

function checkOptions(body: Body, dialect: Dialect): void {
  checkFields(body, COMMON_FIELDS, dialect);
  demand(body.tools || !body.tool_choice, "tool_choice is only allowed when tools are specified.");
  demand(!dialect.autoOnly || body.tool_choice !== "none", "tool_choice supports only auto.");
  const efforts = dialect.efforts(body.model);
  const effort = body.reasoning_effort ?? body.reasoning?.effort;
  demand(!effort || efforts.includes(effort), `${body.model} does not support the effort "${effort}".`);
  demand(
    body.thinking?.type !== "disabled" || efforts.includes("disabled"),
    "Thinking cannot be turned off.",
  );
}

function readAssistant(message: z.infer<typeof Assistant>, body: Body, dialect: Dialect): SeenMessage {
  for (const field of ["reasoning_content", "reasoning_details"]) {
    demand(
      !(field in message) || dialect.messageFields?.includes(field),
      `Property '${field}' is unsupported.`,
    );
  }
  demand(
    message.reasoning_content ||
      !dialect.demandsReasoning ||
      !body.tools ||
      body.thinking?.type === "disabled",
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
    SIGNATURE,
  );
  demand(
    dialect.flavour !== "workers-ai" || typeof message.content === "string",
    "content must be a string.",
  );
  for (const { text, signature } of message.reasoning_details ?? []) {
    demand(signature === digest(body.model, text), "Invalid `signature` in `thinking` block", SIGNATURE);
  }
  const toolCalls = message.tool_calls?.map(({ id, function: call, extra_content: extra }, position) => {
    const signature = extra?.google.thought_signature;
    if (dialect.flavour === "gemini") {
      demand(signature || position > 0, "Function call is missing a thought_signature.", SIGNATURE);
      const valid = [undefined, "skip_thought_signature_validator", digest(body.model, call.name)];
      demand(valid.includes(signature), "Corrupted thought signature.", SIGNATURE);
    } else demand(!extra, "Property 'extra_content' is unsupported.");
    return { id, name: call.name, input: parseArguments(call.arguments) };
  });
  const reasoning = message.reasoning_content ?? message.reasoning_details?.map(({ text }) => text).join("");
  return {
    role: "assistant",
    text: message.content ?? "",
    ...(toolCalls && { toolCalls }),
    ...(reasoning && { reasoning }),
  };
}

function readUser(content: string | (z.infer<typeof TextPart> | z.infer<typeof ImagePart>)[]): SeenMessage {
  if (typeof content === "string") return { role: "user", text: content };
  const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
  const images = content.flatMap((part) =>
    part.type === "image_url" ? parseDataUrl(part.image_url.url) : [],
  );
  return { role: "user", text, ...(images.length > 0 && { images }) };
}

function reasoningDeltas({ reasoning, pieces }: Script, model: string, dialect: Dialect): object[] {
  const field = dialect.reasoningIn;
  if (!reasoning || !field) return [];
  if (field === "tags") return pieces(`<think>${reasoning}</think>\n\n`).map((content) => ({ content }));
  if (dialect.flavour !== "openrouter") return pieces(reasoning).map((piece) => ({ [field]: piece }));
  const detail = { type: "reasoning.text", index: 0, format: "anthropic-claude-v1" };
  return [
    ...pieces(reasoning).map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text }] })),
    { reasoning_details: [{ ...detail, signature: digest(model, reasoning) }] },
  ];
}

function callDeltas({ calls, pieces }: Script, model: string, dialect: Dialect): object[] {
  return calls
    .flatMap(({ id, name, arguments: input }, index): object[] => {
      if (dialect.flavour === "gemini") {
        const signed = index === 0 && {
          extra_content: { google: { thought_signature: digest(model, name) } },
        };
        return [{ id, type: "function", function: { name, arguments: input }, ...signed }];
      }
      return [
        { index, id, type: "function", function: { name, arguments: "" } },
        ...pieces(input).map((piece) => ({ index, function: { arguments: piece } })),
      ];
    })
    .map((call) => ({ tool_calls: [call] }));
}

function wireUsage({ input, output, cached, reasoning }: NonNullable<Script["usage"]>, dialect: Dialect) {
  const gemini = dialect.flavour === "gemini";
  return {
    prompt_tokens: input,
    completion_tokens: gemini ? output - reasoning : output,
    total_tokens: input + output,
    ...(dialect.flavour === "deepseek"
      ? { prompt_cache_hit_tokens: cached, prompt_cache_miss_tokens: input - cached }
      : { prompt_tokens_details: { cached_tokens: cached } }),
    ...(!gemini && { completion_tokens_details: { reasoning_tokens: reasoning } }),
  };
}

export const chat: Wire = {
  path: "/chat/completions",

  read(raw, dialect) {
    const body = parse(Body, raw);
    checkOptions(body, dialect);
    let system = "";
    const messages: SeenMessage[] = [];
    body.messages.forEach((message, at) => {
      if (message.role === "system") {
        demand(at === 0, "The system message must come first.");
        system = message.content;
      } else if (message.role === "user") messages.push(readUser(message.content));
      else if (message.role === "assistant") messages.push(readAssistant(message, body, dialect));
      else messages.push({ role: "tool", text: message.content, callId: message.tool_call_id });
    });
    const tools = body.tools?.map((tool) => tool.function.name) ?? [];
    return { model: body.model, system, messages, tools, toolChoice: body.tool_choice ?? "auto" };
  },

  write(script, { model, body }, dialect) {
    const event = (fields: object) =>
      `data: ${JSON.stringify({ id: "chatcmpl-1", object: "chat.completion.chunk", created: 0, model, ...fields })}\n\n`;
    const choice = (delta: object, reason: string | null = null) => ({
      choices: [{ index: 0, delta, finish_reason: reason }],
    });
    const refused = script.finish === "refusal";
    const textField = refused && !dialect.refusalReason && script.text ? "refusal" : "content";
    const events = [
      { role: "assistant", content: "" },
      ...reasoningDeltas(script, model, dialect),
      ...script.pieces(script.text).map((piece) => ({ [textField]: piece })),
      ...callDeltas(script, model, dialect),
    ].map((delta) => event(choice(delta)));
    if (dialect.flavour === "openrouter") events.unshift(": OPENROUTER PROCESSING\n\n");

    let reason: string = script.finish;
    if (refused) reason = textField === "refusal" ? "stop" : (dialect.refusalReason ?? "content_filter");
    else if (reason === "stop" && script.calls.length > 0 && dialect.flavour !== "gemini")
      reason = "tool_calls";
    const last = choice({}, reason);
    const usage = script.usage && wireUsage(script.usage, dialect);
    let ending: object[] = [last];
    if (usage && dialect.flavour === "groq") ending = [{ ...last, x_groq: { usage } }];
    else if (usage && !dialect.fields.includes("stream_options")) ending = [{ ...last, usage }];
    else if (usage && body.stream_options?.include_usage) ending = [last, { choices: [], usage }];
    return { events, ending: [...ending.map(event), "data: [DONE]\n\n"] };
  },

  errorBody({ status, message, code }, dialect) {
    if (dialect.flavour === "gemini") return [{ error: { code: status, message, status: code } }];
    if (dialect.flavour === "workers-ai") return { internalCode: Number(code), description: message };
    const type = status >= 500 ? "server_error" : "invalid_request_error";
    return { error: { message, type, param: null, code: code ?? null } };
  },
};
