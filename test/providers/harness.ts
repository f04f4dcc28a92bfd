import { ModelError } from "nahida-sdk";
import { expect } from "vitest";
import { PROVIDERS } from "../../src/plugins/providers/index.ts";
import { aiBinding, createModelFetch } from "../servers/model.ts";

export const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export const TOOLS = [
  {
    name: "weather",
    description: "The weather in a city.",
    parameters: { type: "object", properties: { city: { type: "string" } } },
  },
  { name: "clock", description: "The time.", parameters: { type: "object", properties: {} } },
];

/** Every preset. The fake has a dialect of the same name for each. */
export const PRESET_IDS = PROVIDERS.map(({ id }) => id);

/** One preset of each protocol. */
export const GENERIC = ["openai-compatible", "responses-compatible", "anthropic-compatible"];

export const user = (text) => ({ role: "user", content: [{ type: "text", text }] });

/** A response as the host replays it: through JSON, with each call answered. */
export function replay({ text, toolCalls, reasoning, native }, changes = {}) {
  const message = JSON.parse(
    JSON.stringify({ role: "assistant", text, toolCalls, reasoning, native, ...changes }),
  );
  const results = message.toolCalls.map(({ id }) => ({
    role: "tool",
    callId: id,
    text: "done",
    isError: false,
  }));
  return [message, ...results];
}

export function providerOf(id) {
  const provider = PROVIDERS.find((candidate) => candidate.id === id);
  if (!provider) throw new Error(`There is no provider ${id}.`);
  return provider;
}

let hosts = 0;

/** Calls a provider through `fetch`. Each caller has its own base URL, so that nothing learned carries over. */
export function caller(id, fetch, access = {}) {
  const provider = providerOf(id);
  const connection = { baseUrl: `http://model-${++hosts}.test`, headers: {}, ...access };
  const pieces = [];
  const call = (request = {}, signal = new AbortController().signal) =>
    provider.complete(
      {
        model: Object.keys(provider.models ?? {})[0] ?? "some-model",
        system: "Be brief.",
        messages: [user("hi")],
        tools: [],
        toolChoice: "auto",
        maxOutputTokens: 8192,
        ...request,
      },
      { connection, fetch, signal, onText: (piece) => pieces.push(piece) },
    );
  return { call, pieces, provider, connection };
}

/**
 * A provider in front of a strict in-process fake, of its own dialect unless another is given.
 *
 * @example
 * const { call, model } = connect("anthropic", { contextTokens: 8000 });
 * await call(request); // rejects with a ModelError if the fake refuses it
 * expect(model.rejections).toEqual([]);
 */
export function connect(id, options = {}, connection = {}) {
  const binding = providerOf(id).auth === "ai-binding";
  const model = createModelFetch({ dialect: id, apiKey: binding ? undefined : "key", ...options });
  const baseUrl = model.url.replace("model.test", `model-${++hosts}.test`);
  const access = binding ? { baseUrl: "", ai: aiBinding(model) } : { baseUrl, apiKey: "key" };
  return { model, ...caller(id, model.fetch, { ...access, ...connection }) };
}

export const eventStream = (body) => new Response(body, { headers: { "content-type": "text/event-stream" } });

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

/** A provider in front of a server that answers with exactly these events. `sent` holds the request bodies. */
export function streaming(id, events) {
  const sent = [];
  const fetch = async (_url, init) => {
    sent.push(JSON.parse(init.body));
    return eventStream(sse(events));
  };
  return { sent, ...caller(id, fetch) };
}

/** A Chat Completions event. */
export const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

export async function failureOf(promise) {
  const error = await promise.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  expect(error.fix).toMatch(/\.$/);
  return error;
}
