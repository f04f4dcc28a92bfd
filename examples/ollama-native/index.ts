// A provider: Ollama's own chat API, with tools and images and without streaming. Switch it on with
// OLLAMA_NATIVE_BASE_URL and NAHIDA_MODEL=ollama-native/<model>.
import {
  definePlugin,
  explain,
  ModelError,
  type ModelErrorKind,
  type ModelMessage,
  type ModelRequest,
} from "nahida-sdk";
import * as z from "zod";

const toolCall = z.object({ function: z.object({ name: z.string(), arguments: z.unknown() }) });
const answerSchema = z.object({
  message: z.object({ content: z.string().default(""), tool_calls: z.array(toolCall).default([]) }),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().default(0),
  eval_count: z.number().default(0),
});

function toWire(message: ModelMessage): object {
  switch (message.role) {
    case "user":
      return {
        role: "user",
        content: message.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"),
        images: message.content.flatMap((part) => (part.type === "image" ? part.base64 : [])),
      };
    case "assistant":
      return {
        role: "assistant",
        content: message.text,
        tool_calls: message.toolCalls.map((call) => ({
          function: { name: call.name, arguments: JSON.parse(call.arguments) },
        })),
      };
    case "tool":
      return { role: "tool", content: message.text };
  }
}

function bodyOf({ model, system, messages, tools, toolChoice, maxOutputTokens }: ModelRequest): string {
  return JSON.stringify({
    model,
    messages: [{ role: "system", content: system }, ...messages.map(toWire)],
    tools: toolChoice === "none" ? [] : tools.map((tool) => ({ type: "function", function: tool })),
    options: { num_predict: maxOutputTokens },
    stream: false,
  });
}

/** The kind tells the bot whether to try again, or to fall back to another model. */
function kindOf(status: number): ModelErrorKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 429) return "rate_limit";
  return status >= 500 ? "unavailable" : "request";
}

export default definePlugin({
  id: "ollama-native",
  name: "Ollama (native API)",
  version: "1.0.0",
  sdk: "^0.1.0",
  permissions: { providers: ["ollama-native"] },
  setup(bot) {
    bot.registerProvider({
      id: "ollama-native",
      auth: "optional-key",
      async complete(request, { connection: { baseUrl, apiKey, headers }, fetch, signal, onText }) {
        const key = apiKey && { authorization: `Bearer ${apiKey}` };
        const response = await fetch(`${baseUrl}/api/chat`, {
          method: "POST",
          headers: { "content-type": "application/json", ...key, ...headers },
          body: bodyOf(request),
          signal,
        }).catch((cause: unknown) => {
          throw new ModelError("unavailable", explain(cause), { cause });
        });
        if (!response.ok)
          throw new ModelError(kindOf(response.status), `${response.status} ${await response.text()}`);

        const answer = answerSchema.safeParse(await response.json().catch(() => undefined)).data;
        if (!answer) throw new ModelError("malformed", "The answer is not one of Ollama's chat API.");
        const { message, done_reason, prompt_eval_count: input, eval_count: output } = answer;
        onText(message.content);
        return {
          text: message.content,
          toolCalls: message.tool_calls.map(({ function: call }) => ({
            id: crypto.randomUUID(),
            name: call.name,
            arguments: JSON.stringify(call.arguments ?? {}),
          })),
          finish: done_reason === "length" ? "length" : "stop",
          usage: { input, output, cached: 0, cacheWrite: 0, reasoning: 0 },
        };
      },
    });
  },
});
