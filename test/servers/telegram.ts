import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Chats, type MemberStatus } from "./telegram/chats.ts";
import { Delivery } from "./telegram/delivery.ts";
import { Menus } from "./telegram/menus.ts";
import { createMethods } from "./telegram/methods.ts";
import { parseMultipart } from "./telegram/multipart.ts";
import type { Draft, Payload, SentMessage } from "./telegram/outgoing.ts";
import { createRateLimits } from "./telegram/rate-limits.ts";
import { type ApiFailure, badRequest, Refusal } from "./telegram/refusal.ts";
import { Updates } from "./telegram/updates.ts";

export type { Draft, SentMessage } from "./telegram/outgoing.ts";
export type { MessageOptions, Update } from "./telegram/updates.ts";

export interface Call {
  method: string;
  payload: Payload;
}

/** Returns a failure to answer with, or nothing to let the call go on. It may take any time. */
export type Interceptor = (call: Call) => ApiFailure | undefined | Promise<ApiFailure | undefined>;
export type TelegramServer = Awaited<ReturnType<typeof startTelegramServer>>;

const BOT = { id: 7000000001, username: "nahida_test_bot" };
const TOKEN = `${BOT.id}:AAFakeTokenForTheLocalTestServer_0-1`;

function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}

function parsePayload(request: IncomingMessage, body: Buffer): Payload {
  const type = request.headers["content-type"] ?? "";
  if (body.length === 0) return {};
  if (type.startsWith("multipart/form-data")) return parseMultipart(body, type);
  if (!type.startsWith("application/json"))
    throw badRequest("this server reads only JSON and multipart forms");
  try {
    return { ...JSON.parse(body.toString()) };
  } catch {
    throw badRequest("can't parse JSON");
  }
}

function answer(response: ServerResponse, status: number, body: unknown): void {
  response.statusCode = status;
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}

interface Options {
  rateLimits?: boolean;
  /** Methods that this server is too old to know. */
  without?: string[];
}

/** Starts a strict stand-in for Telegram's Bot API on a free loopback port. */
export async function startTelegramServer({ rateLimits = true, without = [] }: Options = {}) {
  const sent: SentMessage[] = [];
  const edits: SentMessage[] = [];
  const drafts: Draft[] = [];
  const calls: Call[] = [];
  const rejections: (Call & ApiFailure)[] = [];
  let interceptor: Interceptor | undefined;

  const me = { ...BOT, is_bot: true, first_name: "Nahida" };
  const chats = new Chats();
  const menus = new Menus();
  const updates = new Updates(me, chats);
  const delivery = new Delivery();
  const countMessage = rateLimits ? createRateLimits() : undefined;
  const methods = createMethods({ me, updates, delivery, chats, menus, sent, edits, drafts, countMessage });
  for (const method of without) methods.delete(method);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, isFile, token, method = ""] = /^(\/file)?\/bot([^/]+)\/([^?]+)/.exec(request.url ?? "") ?? [];
    const body = await readBody(request);
    const call: Call = { method, payload: {} };
    try {
      if (token === undefined) throw new Refusal(404, "Not Found");
      if (isFile) {
        const bytes = token === TOKEN && updates.files.get(/^files\/(.+)$/.exec(method)?.[1] ?? "");
        if (!bytes) throw new Refusal(404, "Not Found");
        response.setHeader("content-type", "application/octet-stream").end(bytes);
        return;
      }
      calls.push(call);
      call.payload = parsePayload(request, body);
      if (token !== TOKEN) throw new Refusal(401, "Unauthorized");
      const failure = await interceptor?.(call);
      if (failure) return answer(response, failure.error_code, { ok: false, ...failure });

      const run = methods.get(method);
      if (!run) throw new Refusal(404, "Not Found");
      const result = await run(call.payload, (listener) => {
        if (response.closed) listener();
        else response.once("close", listener);
      });
      answer(response, 200, { ok: true, result });
    } catch (error) {
      const { failure } =
        error instanceof Refusal ? error : new Refusal(500, `Internal Server Error: ${error}`);
      rejections.push({ ...call, ...failure });
      answer(response, failure.error_code, { ok: false, ...failure });
    }
  }

  const server = createServer((request, response) =>
    serve(request, response).catch(() => response.destroy()),
  );
  // Closing an idle connection just as a client reuses it would fail a call at random.
  server.keepAliveTimeout = 0;
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");

  function waitFor(chatId: number, count = 1, timeoutMs = 10_000): Promise<SentMessage[]> {
    const { messages, waiters } = chats.get(chatId);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        waiters.delete(check);
        const texts = JSON.stringify(messages.map((message) => message.text.slice(0, 200)));
        const refused = JSON.stringify(
          rejections.slice(-3).map((call) => `${call.method}: ${call.description}`),
        );
        const latest = calls.slice(-5).map((call) => call.method);
        const summary = `Chat ${chatId} got ${messages.length} of ${count} messages in ${timeoutMs} ms`;
        reject(new Error(`${summary}: ${texts}. Last calls: [${latest}]. Last refused: ${refused}.`));
      }, timeoutMs);
      function check() {
        if (messages.length < count) return;
        clearTimeout(timer);
        waiters.delete(check);
        resolve([...messages]);
      }
      waiters.add(check);
      check();
    });
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    token: TOKEN,
    bot: BOT,
    /** A delivery to the webhook has just failed, in these words. */
    failDelivery(message: string): void {
      delivery.lastError = { last_error_date: Math.floor(Date.now() / 1000), last_error_message: message };
    },
    get webhook() {
      return delivery.webhook;
    },
    /** The messages that were accepted, in order and as first sent. Files and group previews are among them. */
    sent,
    /** The new version that each accepted edit made. */
    edits,
    drafts,
    get files() {
      return sent.flatMap(({ file, ...message }) => (file ? [{ ...message, ...file }] : []));
    },
    calls,
    /** The calls that broke a rule, rate limits included. Failures from `intercept` are not among them. */
    rejections,
    sentTo: (chatId: number): SentMessage[] => [...chats.get(chatId).messages],
    /** The bot's messages in a chat as a reader sees them now, after edits and deletes. */
    view: (chatId: number): SentMessage[] => [...chats.get(chatId).shown.values()],
    menu: menus.shownIn.bind(menus),
    /** Someone deletes one of the bot's messages, which no update reports. */
    remove({ chatId, messageId }: SentMessage): void {
      chats.get(chatId).shown.delete(messageId);
    },
    /** Everyone is a `member` of every group until this says otherwise. */
    setMember(chatId: number, userId: number, status: MemberStatus): void {
      chats.get(chatId).members.set(userId, status);
    },
    /** Resolves with a chat's messages once there are `count` of them. */
    waitFor,
    /** Replaces the interceptor, or removes it. */
    intercept(next?: Interceptor): void {
      interceptor = next;
    },
    message: updates.message.bind(updates),
    album: updates.album.bind(updates),
    edit: updates.edit.bind(updates),
    migrate: updates.migrate.bind(updates),
    membership: updates.membership.bind(updates),
    stop: updates.stop.bind(updates),
    press: updates.press.bind(updates),
    /** Queues an update for `getUpdates`. */
    enqueue: delivery.enqueue.bind(delivery),
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
