import * as z from "zod";
import { chat } from "./chat.ts";
import { checkFields, demand, digest, namedEvent, parse, parseArguments, parseDataUrl } from "./rules.ts";
import type { SeenMessage, Wire } from "./types.ts";

const Phase = z.enum(["commentary", "final_answer"]);

const Item = z.union([
  z.strictObject({
    role: z.literal("user"),
    content: z.array(
      z.discriminatedUnion("type", [
        z.strictObject({ type: z.literal("input_text"), text: z.string() }),
        z.strictObject({ type: z.literal("input_image"), image_url: z.string(), detail: z.literal("auto") }),
      ]),
    ),
  }),
  z.strictObject({ role: z.literal("assistant"), content: z.string(), phase: Phase.optional() }),
  z.discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("message"),
      id: z.string().startsWith("msg"),
      role: z.literal("assistant"),
      status: z.literal("completed"),
      // Every message that this fake writes has one, and it must be kept.
      phase: Phase,
      content: z.array(
        z.strictObject({ type: z.literal("output_text"), text: z.string(), annotations: z.tuple([]) }),
      ),
    }),
    z.strictObject({
      type: z.literal("reasoning"),
      id: z.string().startsWith("rs"),
      summary: z.array(z.unknown()),
      encrypted_content: z.string("Items are not persisted when `store` is false."),
    }),
    z.strictObject({
      type: z.literal("function_call"),
      id: z.string().startsWith("fc").optional(),
      call_id: z.string(),
      name: z.string(),
      arguments: z.string(),
    }),
    z.strictObject({ type: z.literal("function_call_output"), call_id: z.string(), output: z.string() }),
  ]),
]);
type Item = z.infer<typeof Item>;

const Body = z.strictObject({
  model: z.string().min(1),
  stream: z.literal(true),
  store: z.literal(false),
  instructions: z.string().optional(),
  input: z.array(Item),
  max_output_tokens: z.int().min(16).optional(),
  reasoning: z.strictObject({ effort: z.string(), summary: z.literal("auto").optional() }).optional(),
  prompt_cache_key: z.string().max(64).optional(),
  tools: z
    .array(
      z.strictObject({
        type: z.literal("function"),
        name: z.string(),
        description: z.string().optional(),
        parameters: z.looseObject({ type: z.literal("object") }),
        strict: z.literal(false),
      }),
    )
    .optional(),
  tool_choice: z.enum(["auto", "none"], "A forced tool_choice is not supported.").optional(),
});

const COMMON_FIELDS = Object.keys(Body.shape).filter((field) => field !== "prompt_cache_key");
const SIGNATURE = { kind: "signature" } as const;

let responsesWritten = 0;

/** Ids are `<kind>_<response>_<position>`, with an `r` after the response's number if it began with reasoning. */
const responseOf = (item: Item | undefined) => (item && "id" in item ? item.id?.split("_")[1] : undefined);

function seal(model: string, id: string, reasoning: string): string {
  return `${digest(model, id, reasoning)}.${Buffer.from(reasoning).toString("base64url")}`;
}

function readItems(items: Item[], model: string): SeenMessage[] {
  const messages: SeenMessage[] = [];
  const ids = new Set<string>();
  const assistant = (): SeenMessage => {
    const last = messages.at(-1);
    if (last?.role === "assistant") return last;
    messages.push({ role: "assistant", text: "" });
    return assistant();
  };
  items.forEach((item, at) => {
    const response = responseOf(item);
    if ("id" in item && item.id) {
      demand(!ids.has(item.id), `Duplicate item found with id ${item.id}.`);
      ids.add(item.id);
      const paired = !response?.endsWith("r") || ids.has(`rs_${response}_0`);
      demand(paired, `Item '${item.id}' was provided without its required 'reasoning' item.`, SIGNATURE);
    }
    if (!("type" in item)) {
      if (item.role === "assistant") {
        assistant().text += item.content;
        return;
      }
      const text = item.content.flatMap((part) => ("text" in part ? part.text : [])).join("\n\n");
      const images = item.content.flatMap((part) =>
        "image_url" in part ? parseDataUrl(part.image_url) : [],
      );
      messages.push({ role: "user", text, ...(images.length > 0 && { images }) });
    } else if (item.type === "reasoning") {
      const reasoning = Buffer.from(item.encrypted_content.split(".")[1] ?? "", "base64url").toString();
      demand(
        item.encrypted_content === seal(model, item.id, reasoning),
        "The content could not be verified.",
        {
          ...SIGNATURE,
          code: "invalid_encrypted_content",
        },
      );
      const followed = responseOf(items[at + 1]) === response;
      demand(followed, `Item '${item.id}' was provided without its required following item.`, SIGNATURE);
      assistant().reasoning = reasoning;
    } else if (item.type === "message") assistant().text += item.content.map((part) => part.text).join("");
    else if (item.type === "function_call") {
      const message = assistant();
      message.toolCalls ??= [];
      message.toolCalls.push({ id: item.call_id, name: item.name, input: parseArguments(item.arguments) });
    } else messages.push({ role: "tool", text: item.output, callId: item.call_id });
  });
  return messages;
}

export const responses: Wire = {
  path: "/responses",

  read(raw, dialect) {
    const body = parse(Body, raw);
    const { model, reasoning } = body;
    checkFields(body, COMMON_FIELDS, dialect);
    demand(body.tools || !body.tool_choice, "tool_choice is only allowed when tools are specified.");
    const supported = !reasoning || dialect.efforts(model).includes(reasoning.effort);
    demand(supported, `Unsupported value: 'reasoning.effort' does not support '${reasoning?.effort}'.`);
    return {
      model,
      system: body.instructions ?? "",
      messages: readItems(body.input, model),
      tools: body.tools?.map((tool) => tool.name) ?? [],
      toolChoice: body.tool_choice ?? "auto",
    };
  },

  write({ text, reasoning, calls, finish, usage, pieces }, { model }) {
    const response = `${++responsesWritten}${reasoning ? "r" : ""}`;
    const events = [namedEvent("response.created", { response: { status: "in_progress", output: [] } })];
    const output: object[] = [];
    const nextId = (kind: string) => `${kind}_${response}_${output.length}`;
    const add = (item: object, partial: object, deltaType: string, streamed: string) => {
      const place = { output_index: output.length };
      events.push(namedEvent("response.output_item.added", { ...place, item: { ...item, ...partial } }));
      for (const delta of pieces(streamed))
        events.push(namedEvent(`response.${deltaType}.delta`, { ...place, delta }));
      events.push(namedEvent("response.output_item.done", { ...place, item }));
      output.push(item);
    };

    if (reasoning) {
      const id = nextId("rs");
      const summary = [{ type: "summary_text", text: reasoning }];
      const item = { type: "reasoning", id, summary, encrypted_content: seal(model, id, reasoning) };
      add(item, { summary: [], encrypted_content: "partial" }, "reasoning_summary_text", reasoning);
    }
    if (text) {
      const refused = finish === "refusal";
      const part = refused
        ? { type: "refusal", refusal: text }
        : { type: "output_text", text, annotations: [] };
      const phase = calls.length > 0 ? "commentary" : "final_answer";
      const item = { type: "message", id: nextId("msg"), role: "assistant", phase, content: [part] };
      add(item, { content: [] }, part.type, text);
    }
    for (const { id, name, arguments: input } of calls) {
      const item = { type: "function_call", id: nextId("fc"), call_id: id, name, arguments: input };
      add(item, { arguments: "" }, "function_call_arguments", input);
    }

    const reason =
      finish === "length" ? "max_output_tokens" : finish === "refusal" && !text && "content_filter";
    const status = reason ? "incomplete" : "completed";
    const outcome = {
      status,
      error: null,
      incomplete_details: reason ? { reason } : null,
      output,
      usage: usage && {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: usage.reasoning },
      },
    };
    return { events, ending: [namedEvent(`response.${status}`, { response: outcome })] };
  },

  errorBody: chat.errorBody,
};
