import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { failure } from "../../api/shapes.ts";
import { SECOND } from "../../core/time.ts";
import type { Env } from "../../durable/env.ts";
import { type Call, jsonBody, notFound } from "../api/handler.ts";
import { errorResponse } from "../errors.ts";
import { type Answer, answer, digestOf } from "./answer.ts";
import { parseCompletion } from "./request.ts";
import { takeSeat } from "./seats.ts";

const MODEL = { id: "nahida", object: "model", created: 0, owned_by: "nahida" };
/** Clients send every image of a conversation again with each request. */
const MAX_BODY_BYTES = 20_000_000;
/** Proxies cut a stream that is silent while tools run. */
const COMMENT_EVERY = 10 * SECOND;

function usageOf({ tokens: { input, output } = { input: 0, output: 0 } }: Answer): object {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}

async function inOpenAiForm(thrown: unknown, env: Env): Promise<{ status: number; body: object }> {
  const response = errorResponse(thrown, env);
  const { status } = response;
  const { code, message, fix } = failure.parse(await response.json()).error;
  const type = status < 500 ? "invalid_request_error" : "server_error";
  return {
    status,
    body: { error: { message: fix ? `${message} ${fix}` : message, type, param: null, code } },
  };
}

/** The OpenAI-compatible endpoint. The Worker has checked the token. */
export const openAi = new Hono<{ Bindings: Pick<Call, "env" | "storage"> }>()
  .basePath("/v1")
  .get("/models", (c) => c.json({ object: "list", data: [MODEL] }))
  .get("/models/:id", (c) => (c.req.param("id") === MODEL.id ? c.json(MODEL) : notFound("model")))
  .post("/chat/completions", async (c) => {
    const { env, storage } = c.env;
    const completion = parseCompletion(await jsonBody(c.req.raw, MAX_BODY_BYTES));
    const seat = takeSeat(storage, digestOf(completion.user, completion.earlier));
    const head = {
      id: `chatcmpl-${crypto.randomUUID()}`,
      created: Math.floor(Date.now() / SECOND),
      model: MODEL.id,
    };
    if (!completion.stream) {
      const whole = await answer(env, seat, completion, {
        signal: c.req.raw.signal,
        onText: () => undefined,
      });
      const message = { role: "assistant", content: whole.text, refusal: null };
      const choices = [{ index: 0, message, logprobs: null, finish_reason: "stop" }];
      return c.json({ ...head, object: "chat.completion", choices, usage: usageOf(whole) });
    }

    return streamSSE(c, async (stream) => {
      const gone = new AbortController();
      stream.onAbort(() => gone.abort());
      const send = (data: object): Promise<unknown> => stream.write(`data: ${JSON.stringify(data)}\n\n`);
      const chunk = (rest: object): Promise<unknown> =>
        send({ ...head, object: "chat.completion.chunk", ...rest });
      const choice = (delta: object, finish: string | null = null): Promise<unknown> =>
        chunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason: finish }] });
      const comments = setInterval(() => void stream.write(": working\n\n"), COMMENT_EVERY);
      void choice({ role: "assistant", content: "" });
      try {
        const onText = (content: string): void => void choice({ content });
        const whole = await answer(env, seat, completion, { signal: gone.signal, onText });
        await choice({}, "stop");
        if (completion.includeUsage) await chunk({ choices: [], usage: usageOf(whole) });
        await stream.write("data: [DONE]\n\n");
      } catch (error) {
        await send((await inOpenAiForm(error, env)).body);
      } finally {
        clearInterval(comments);
      }
    });
  })
  .notFound(() => notFound("route", "The bot serves /v1/chat/completions and /v1/models."))
  .onError(async (error, c) => {
    const { status, body } = await inOpenAiForm(error, c.env.env);
    // OpenAI's libraries would send it again, and the tools that have run would run twice.
    return Response.json(body, { status, headers: status >= 500 ? { "x-should-retry": "false" } : {} });
  });
