import { STATUS_CODES } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { chat } from "./chat.ts";
import { DIALECTS, type Dialect, type DialectId } from "./dialects.ts";
import { EMBEDDINGS_PATH, type Embedder, readBatch, type SeenBatch, writeVectors } from "./embeddings.ts";
import { messages } from "./messages.ts";
import { responses } from "./responses.ts";
import { checkConversation, countTokens, demand, promptTokens, Refused } from "./rules.ts";
import { readSpeech, type SeenSpeech, SPEECH_PATH, type Transcriber } from "./speech.ts";
import type { Answer, Failure, Rejection, Reply, Script, SeenRequest, View, Wire } from "./types.ts";

const WIRES: Record<Dialect["protocol"], Wire> = { chat, responses, messages };

export interface ModelOptions {
  /** If set, a request must carry this key. */
  apiKey?: string;
  dialect?: DialectId;
  /** If set, a longer prompt is refused as the provider would refuse it. */
  contextTokens?: number;
}

export type Responder = (request: SeenRequest) => Answer | Promise<Answer>;

export interface Incoming {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: Buffer;
  /** Registers what to do if the client hangs up early. */
  onAbort(listener: () => void): void;
}

export interface Outgoing {
  status: number;
  headers: Record<string, string>;
  body: string | AsyncIterable<string>;
}

function readBody(body: unknown, { dialect: id = "openai-compatible", contextTokens }: ModelOptions): View {
  const dialect: Dialect = DIALECTS[id];
  const view = WIRES[dialect.protocol].read(body, dialect);
  checkConversation(view, dialect);
  if (contextTokens !== undefined) {
    const used = promptTokens(view, Object(body).tools);
    const { message = "", ...failure } = dialect.overflow;
    const reason = message.replace("{limit}", `${contextTokens}`).replace("{used}", `${used}`);
    demand(used <= contextTokens, reason, { ...failure, kind: "overflow" });
  }
  return view;
}

function rejectionOf(error: unknown): Rejection {
  if (error instanceof Refused) return error.rejection;
  if (error instanceof SyntaxError) return { kind: "invalid", status: 400, reason: "The body is not JSON." };
  throw error;
}

/** Why the provider would refuse this wire body, if it would. */
export function validateRequest(body: unknown, options: ModelOptions = {}): Rejection | undefined {
  try {
    readBody(body, options);
    return undefined;
  } catch (error) {
    return rejectionOf(error);
  }
}

async function* paced(events: string[], delayMs: number) {
  for (const event of events) {
    yield event;
    await sleep(delayMs);
  }
}

/** The fake provider, apart from how requests reach it. */
export class ModelService {
  readonly requests: SeenRequest[] = [];
  readonly rejections: Rejection[] = [];
  readonly recordings: SeenSpeech[] = [];
  readonly batches: SeenBatch[] = [];
  readonly dialect: Dialect;
  embedder: Embedder = ({ texts }) => texts.map((text) => [text.length, 1]);
  transcriber: Transcriber = ({ bytes }) => `speech of ${bytes.length} bytes`;
  responder: Responder = (request) => `echo: ${request.lastUserText}`;
  readonly #options: ModelOptions;
  readonly #wire: Wire;
  #calls = 0;

  constructor(options: ModelOptions) {
    this.#options = options;
    this.dialect = DIALECTS[options.dialect ?? "openai-compatible"];
    this.#wire = WIRES[this.dialect.protocol];
  }

  async handle(incoming: Incoming): Promise<Outgoing> {
    let request: SeenRequest;
    try {
      const { transcribes, embeds, base, version = "" } = this.dialect;
      const isSpeech = transcribes && incoming.method === "POST" && incoming.path === base + SPEECH_PATH;
      if (isSpeech) return await this.#transcribe(incoming);
      const isBatch =
        embeds && incoming.method === "POST" && incoming.path === base + version + EMBEDDINGS_PATH;
      if (isBatch) return await this.#embed(incoming);
      request = this.#accept(incoming);
    } catch (error) {
      const rejection = rejectionOf(error);
      this.rejections.push(rejection);
      return this.#fail({ ...rejection, message: rejection.reason });
    }
    this.requests.push(request);
    incoming.onAbort(() => {
      request.aborted = true;
    });

    const answer = await this.responder(request);
    const reply = typeof answer === "string" ? { text: answer } : answer;
    if ("error" in reply) return this.#fail(reply.error);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    const { events, ending } = this.#wire.write(this.#script(reply, request), request, this.dialect);
    if (!reply.cut) events.push(...ending);
    return {
      status: 200,
      headers: { "content-type": "text/event-stream; charset=utf-8" },
      body: reply.chunkDelayMs ? paced(events, reply.chunkDelayMs) : events.join(""),
    };
  }

  async #transcribe({ headers, body }: Incoming): Promise<Outgoing> {
    this.#checkKey(headers);
    const speech = await readSpeech(body, headers["content-type"], this.dialect);
    this.recordings.push(speech);
    const answer = await this.transcriber(speech);
    const reply = typeof answer === "string" ? { text: answer } : answer;
    if ("error" in reply) return this.#fail(reply.error);
    return { status: 200, headers: { "content-type": "application/json" }, body: JSON.stringify(reply) };
  }

  async #embed({ headers, body }: Incoming): Promise<Outgoing> {
    this.#checkKey(headers);
    demand(headers["content-type"]?.startsWith("application/json"), "The body must be application/json.");
    const batch = readBatch(JSON.parse(body.toString()), this.dialect);
    this.batches.push(batch);
    const vectors = await this.embedder(batch);
    if ("error" in vectors) return this.#fail(vectors.error);
    const reply = writeVectors(vectors, batch, this.dialect);
    return { status: 200, headers: { "content-type": "application/json" }, body: JSON.stringify(reply) };
  }

  #checkKey(headers: Incoming["headers"]): void {
    const { apiKey } = this.#options;
    const { protocol, badKey = { status: 401, code: "invalid_api_key" } } = this.dialect;
    const reason = badKey.message ?? "Incorrect API key provided.";
    const keyed =
      headers.authorization === `Bearer ${apiKey}` ||
      (protocol === "messages" && headers["x-api-key"] === apiKey);
    demand(!apiKey || keyed, reason, { ...badKey, kind: "auth" });
  }

  #accept({ method, path, headers, body: bytes }: Incoming): SeenRequest {
    const { base, version = "", protocol } = this.dialect;
    demand(method === "POST" && path === base + version + this.#wire.path, `No route ${method} ${path}.`, {
      status: 404,
    });
    this.#checkKey(headers);
    demand(headers["content-type"]?.startsWith("application/json"), "The body must be application/json.");

    demand(protocol !== "messages" || headers["anthropic-version"], "anthropic-version: header is required");

    const body = JSON.parse(bytes.toString());
    const view = readBody(body, this.#options);
    const lastUserText = view.messages.findLast((message) => message.role === "user")?.text ?? "";
    return { ...view, lastUserText, body, bytes: bytes.length, headers, aborted: false };
  }

  #script(reply: Reply, request: SeenRequest): Script {
    const { text = "", reasoning = "", finish = "stop", chunkChars } = reply;
    const calls = (reply.toolCalls ?? []).map((call) => ({
      id: call.id ?? `call_${++this.#calls}`,
      name: call.name,
      arguments: call.arguments ?? JSON.stringify(call.input ?? {}),
    }));
    const usage = reply.usage ?? {
      input: promptTokens(request, request.body.tools),
      output: countTokens(reasoning + text + calls.map((call) => call.name + call.arguments).join("")),
      reasoning: countTokens(reasoning),
    };
    const piece = chunkChars && new RegExp(`.{1,${chunkChars}}`, "gsu");
    return {
      text,
      reasoning,
      calls,
      finish,
      usage: reply.usage === null ? null : { cached: 0, reasoning: 0, ...usage },
      pieces: (whole) => (piece ? (whole.match(piece) ?? []) : whole ? [whole] : []),
    };
  }

  #fail({ status, message = STATUS_CODES[status], code, headers }: Failure): Outgoing {
    return {
      status,
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(this.#wire.errorBody({ status, message, code }, this.dialect)),
    };
  }
}
