import * as z from "zod";
import type { Dialect } from "./dialects.ts";
import { checkFields, demand, digest, namedEvent, parse } from "./rules.ts";
import type { SeenMessage, Wire } from "./types.ts";

const cache = { cache_control: z.strictObject({ type: z.literal("ephemeral") }).optional() };
const Text = z.strictObject({
  type: z.literal("text"),
  text: z.string().regex(/\S/, "text content blocks must contain non-whitespace text"),
  ...cache,
});

const UserBlock = z.discriminatedUnion("type", [
  Text,
  z.strictObject({
    type: z.literal("image"),
    source: z.strictObject({ type: z.literal("base64"), media_type: z.string(), data: z.string() }),
    ...cache,
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: z.string(),
    is_error: z.boolean().optional(),
    ...cache,
  }),
]);

const AssistantBlock = z.discriminatedUnion("type", [
  Text,
  z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.looseObject({}) }),
]);

const Body = z.strictObject({
  model: z.string().min(1),
  stream: z.literal(true),
  max_tokens: z.int().positive(),
  system: z.array(Text).optional(),
  messages: z.array(
    z.discriminatedUnion("role", [
      z.strictObject({ role: z.literal("user"), content: z.array(UserBlock).min(1) }),
      z.strictObject({ role: z.literal("assistant"), content: z.array(AssistantBlock).min(1) }),
    ]),
  ),
  tools: z
    .array(
      z.strictObject({
        name: z.string(),
        description: z.string().optional(),
        input_schema: z.looseObject({ type: z.literal("object") }),
      }),
    )
    .optional(),
  tool_choice: z
    .strictObject({ type: z.enum(["auto", "none"], "A forced tool_choice is not supported.") })
    .optional(),
  thinking: z
    .discriminatedUnion("type", [
      z.strictObject({ type: z.literal("adaptive"), display: z.enum(["summarized", "omitted"]).optional() }),
      z.strictObject({ type: z.literal("enabled"), budget_tokens: z.int().min(1024) }),
      z.strictObject({ type: z.literal("disabled") }),
    ])
    .optional(),
  output_config: z.strictObject({ effort: z.string() }).optional(),
  ...cache,
});
type Body = z.infer<typeof Body>;

const COMMON_FIELDS = [
  "model",
  "stream",
  "max_tokens",
  "system",
  "messages",
  "tools",
  "tool_choice",
  "thinking",
];
const SIGNATURE = { kind: "signature" } as const;

function checkOptions(body: Body, dialect: Dialect): void {
  const { model, thinking, messages } = body;
  checkFields(body, COMMON_FIELDS, dialect);
  demand(body.tools || !body.tool_choice, "tool_choice may only be specified while providing tools.");
  const effort = body.output_config?.effort;
  demand(
    !effort || dialect.efforts(model).includes(effort),
    `This model does not support the effort "${effort}".`,
  );
  const known = !thinking || dialect.thinking?.(model).includes(thinking.type);
  demand(known, `"thinking.type.${thinking?.type}" is not supported for this model.`);

  const blocks = [body, ...(body.system ?? []), ...messages.flatMap((message): object[] => message.content)];
  demand(blocks.filter((block) => "cache_control" in block).length <= 4, "At most 4 cache_control marks.");

  if (thinking?.type !== "enabled") return;
  demand(thinking.budget_tokens < body.max_tokens, "max_tokens must be greater than thinking.budget_tokens.");
  const asked = messages.findLastIndex(
    ({ role, content }) => role === "user" && content[0]?.type !== "tool_result",
  );
  const first = messages[asked + 1]?.content[0];
  demand(
    !first || first.type === "thinking",
    "A final `assistant` message must start with a thinking block.",
    SIGNATURE,
  );
}

/**
 * Checks every thinking block, and returns what signs the next. A signature has three parts: the model and
 * the text; the system prompt, tools and messages before it; and the thinking block before it, which may be
 * missing only if all earlier ones are.
 */
function checkThinking({ model, system, tools = [], messages }: Body): (thinking: string) => string {
  const sorted = tools.map((tool) => digest(tool.name, tool.description, tool.input_schema)).sort();
  let prefix = digest(
    system?.map((block) => block.text),
    sorted,
  );
  let previous = "";
  for (const [at, { role, content }] of messages.entries()) {
    const others: object[] = [];
    for (const block of content) {
      if (block.type !== "thinking") {
        others.push({ ...block, cache_control: undefined });
        continue;
      }
      const [own = "", before, follows] = block.signature.split(".");
      demand(
        own === digest(model, block.thinking),
        `messages.${at}: Invalid \`signature\` in \`thinking\` block`,
        SIGNATURE,
      );
      const bound = before === prefix && (!previous || follows === previous);
      demand(bound, `messages.${at}: The block is bound to a different conversation.`, SIGNATURE);
      previous = digest(own, before);
    }
    demand(
      content.at(-1)?.type !== "thinking",
      "The final block in an assistant message cannot be `thinking`.",
    );
    prefix = digest(prefix, role, others);
  }
  return (thinking) => [digest(model, thinking), prefix, previous].join(".");
}

function readUser(content: z.infer<typeof UserBlock>[]): SeenMessage[] {
  const results = content.filter((block) => block.type === "tool_result");
  demand(
    results.every((block, at) => content[at] === block),
    "tool_result blocks must come first in their message.",
  );
  const seen = results.map(
    (block): SeenMessage => ({ role: "tool", text: block.content, callId: block.tool_use_id }),
  );
  if (results.length === content.length) return seen;
  const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");
  const images = content.flatMap((block) =>
    block.type === "image" ? { mime: block.source.media_type, base64: block.source.data } : [],
  );
  return [...seen, { role: "user", text, ...(images.length > 0 && { images }) }];
}

function readAssistant(content: z.infer<typeof AssistantBlock>[]): SeenMessage {
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
  const reasoning = content.map((block) => (block.type === "thinking" ? block.thinking : "")).join("");
  const toolCalls = content.flatMap((block) =>
    block.type === "tool_use" ? { id: block.id, name: block.name, input: block.input } : [],
  );
  return {
    role: "assistant",
    text,
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(reasoning && { reasoning }),
  };
}

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const messages: Wire = {
  path: "/v1/messages",

  read(raw, dialect) {
    const body = parse(Body, raw);
    checkOptions(body, dialect);
    checkThinking(body);
    body.messages.forEach(({ role }, at) => {
      demand(role !== body.messages[at - 1]?.role, `messages.${at}: roles must alternate.`);
    });
    return {
      model: body.model,
      system: body.system?.map((block) => block.text).join("\n\n") ?? "",
      messages: body.messages.flatMap(({ role, content }) =>
        role === "user" ? readUser(content) : readAssistant(content),
      ),
      tools: body.tools?.map((tool) => tool.name) ?? [],
      toolChoice: body.tool_choice?.type ?? "auto",
    };
  },

  write({ text, reasoning, calls, finish, usage, pieces }, { model, body }) {
    const started = usage && {
      input_tokens: usage.input - usage.cached,
      cache_read_input_tokens: usage.cached,
      cache_creation_input_tokens: 0,
      output_tokens: Math.min(1, usage.output),
    };
    const message = { id: "msg_1", type: "message", role: "assistant", model, content: [], usage: started };
    const events = [namedEvent("message_start", { message }), namedEvent("ping")];
    let index = 0;
    const add = (block: object, deltas: object[]) => {
      events.push(namedEvent("content_block_start", { index, content_block: block }));
      for (const delta of deltas) events.push(namedEvent("content_block_delta", { index, delta }));
      events.push(namedEvent("content_block_stop", { index: index++ }));
    };

    const refused = finish === "refusal";
    if (reasoning) {
      add({ type: "thinking", thinking: "", signature: "" }, [
        ...pieces(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature: checkThinking(parse(Body, body))(reasoning) },
      ]);
    }
    if (text && !refused) {
      add(
        { type: "text", text: "" },
        pieces(text).map((piece) => ({ type: "text_delta", text: piece })),
      );
    }
    for (const { id, name, arguments: input } of calls) {
      // A call without arguments streams no JSON at all.
      const json = input === "{}" ? [""] : pieces(input);
      add(
        { type: "tool_use", id, name, input: {} },
        json.map((piece) => ({ type: "input_json_delta", partial_json: piece })),
      );
    }

    const reasons = {
      stop: calls.length > 0 ? "tool_use" : "end_turn",
      length: "max_tokens",
      refusal: "refusal",
    };
    const delta = {
      stop_reason: reasons[finish],
      stop_details: refused ? { type: "refusal", category: null, explanation: text || null } : null,
    };
    const ended = usage && {
      output_tokens: usage.output,
      output_tokens_details: { thinking_tokens: usage.reasoning },
    };
    return {
      events,
      ending: [namedEvent("message_delta", { delta, usage: ended }), namedEvent("message_stop")],
    };
  },

  errorBody({ status, message, code }) {
    const type = ERROR_TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
    return { type: "error", error: { type, message, ...(code && { details: { error_code: code } }) } };
  },
};
