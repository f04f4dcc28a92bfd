import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { AiBinding } from "nahida-sdk";
import { EMBEDDINGS_PATH, type Embedder, type SeenBatch } from "./model/embeddings.ts";
import { type ModelOptions, ModelService, type Responder } from "./model/service.ts";
import { type SeenSpeech, SPEECH_PATH, type Transcriber } from "./model/speech.ts";
import type { Rejection, SeenRequest } from "./model/types.ts";

export type { DialectId } from "./model/dialects.ts";
export { countTokens } from "./model/rules.ts";
export { type ModelOptions, type Responder, validateRequest } from "./model/service.ts";
export type { Answer, Rejection, Reply, SeenMessage, SeenRequest } from "./model/types.ts";

export interface FakeModel {
  /** The value for `<ID>_BASE_URL`. */
  url: string;
  /** Every accepted request. */
  requests: SeenRequest[];
  /** Every refused request, bad keys and overflows included. Scripted errors are not among them. */
  rejections: Rejection[];
  /** Sets how requests are answered. A promise that never resolves is a model that hangs. */
  respond(responder: Responder): void;
  /** Every accepted request for a transcript. They are not among `requests`. */
  recordings: SeenSpeech[];
  /** Sets how recordings are transcribed. */
  transcribe(transcriber: Transcriber): void;
  /** Every accepted request for embeddings. They are not among `requests`. */
  batches: SeenBatch[];
  /** Sets the vectors that texts get. */
  embed(embedder: Embedder): void;
}

export interface ModelServer extends FakeModel {
  close(): Promise<void>;
}

export interface ModelFetch extends FakeModel {
  fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
}

function controls(service: ModelService, origin: string): FakeModel {
  return {
    url: origin + service.dialect.base,
    requests: service.requests,
    rejections: service.rejections,
    respond(responder) {
      service.responder = responder;
    },
    recordings: service.recordings,
    transcribe(transcriber) {
      service.transcriber = transcriber;
    },
    batches: service.batches,
    embed(embedder) {
      service.embedder = embedder;
    },
  };
}

async function serve(service: ModelService, request: IncomingMessage, response: ServerResponse) {
  const chunks: Buffer[] = [];
  await once(
    request.on("data", (chunk) => chunks.push(chunk)),
    "end",
  );
  const { status, headers, body } = await service.handle({
    method: request.method ?? "",
    path: request.url ?? "",
    headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, `${value}`])),
    body: Buffer.concat(chunks),
    onAbort: (listener) => response.on("close", () => response.writableEnded || listener()),
  });
  response.writeHead(status, headers);
  if (typeof body === "string") return void response.end(body);
  for await (const event of body) {
    if (response.destroyed) return;
    response.write(event);
  }
  response.end();
}

/** A model provider on loopback that refuses whatever the real one would. */
export async function startModelServer(options: ModelOptions = {}): Promise<ModelServer> {
  const service = new ModelService(options);
  const server = createServer(
    { requestTimeout: 0, keepAliveTimeout: 0, noDelay: true },
    (request, response) => {
      serve(service, request, response).catch((error) => {
        if (!response.headersSent) response.writeHead(500);
        response.end(`The fake model failed: ${error}`);
      });
    },
  );
  await once(server.listen({ port: 0, host: "127.0.0.1" }), "listening");
  return {
    ...controls(service, `http://127.0.0.1:${(server.address() as AddressInfo).port}`),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The same provider as a `fetch` function with no socket behind it, for tests that make thousands of calls. */
export function createModelFetch(options: ModelOptions = {}): ModelFetch {
  const service = new ModelService(options);
  return {
    ...controls(service, "http://model.test"),
    async fetch(input, init) {
      const request = new Request(input, { ...init, signal: null });
      const signal = init?.signal;
      const bytes = Buffer.from(await request.arrayBuffer());
      signal?.throwIfAborted();
      const aborted = Promise.withResolvers<never>();
      const abort = () => aborted.reject(signal?.reason);
      const done = () => signal?.removeEventListener("abort", abort);
      signal?.addEventListener("abort", abort);

      const { body, ...head } = await Promise.race([
        aborted.promise,
        service.handle({
          method: request.method,
          path: new URL(request.url).pathname,
          headers: Object.fromEntries(request.headers),
          body: bytes,
          onAbort: (listener) => aborted.promise.catch(listener),
        }),
      ]);
      if (typeof body === "string") {
        done();
        return new Response(body, head);
      }
      const events = body[Symbol.asyncIterator]();
      const stream = new ReadableStream({
        async pull(controller) {
          const next = await Promise.race([aborted.promise, events.next()]);
          if (!next.done) return controller.enqueue(Buffer.from(next.value));
          done();
          controller.close();
        },
        cancel: done,
      });
      return new Response(stream, head);
    },
  };
}

function pathFor(inputs: object): string {
  if ("audio" in inputs) return SPEECH_PATH;
  return "text" in inputs ? EMBEDDINGS_PATH : "/chat/completions";
}

/** A Workers AI binding in front of a fake of the dialect `workers-ai`. */
export function aiBinding(model: FakeModel & Partial<ModelFetch>): AiBinding {
  return {
    run: (name, inputs, options) =>
      (model.fetch ?? fetch)(model.url + pathFor(inputs), {
        method: "POST",
        headers: { "content-type": "application/json", ...Object(options).extraHeaders },
        body: JSON.stringify({ ...inputs, model: name }),
        signal: options.signal,
      }),
  };
}
