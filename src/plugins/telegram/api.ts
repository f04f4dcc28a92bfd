// Loaded at start-up: on first use it would take most of a webhook's 10 ms of CPU.
import { Api, GrammyError, HttpError } from "grammy/web";
import {
  ChannelError,
  type Chat,
  type ChatChange,
  explain,
  NahidaError,
  type PluginContext,
} from "nahida-sdk";
import { apiRootOf, type Config, tokenOf } from "./config.ts";

export type Context = PluginContext<Config>;

/** Above the wait of a long poll. */
const TIMEOUT_SECONDS = 45;

/** Other 403s, such as for a person who has never written to the bot, leave it where it was. */
const BOT_IS_GONE =
  /blocked by the user|user is deactivated|was kicked from|is not a member of|chat was deleted/i;

function changeIn(chat: Chat, { error_code, description, parameters }: GrammyError): ChatChange | undefined {
  if (parameters.migrate_to_chat_id)
    return { type: "moved", chat, to: String(parameters.migrate_to_chat_id) };
  return error_code === 403 && BOT_IS_GONE.test(description) ? { type: "left", chat } : undefined;
}

/** The Bot API answered, and said no. */
class TelegramRefusal extends ChannelError {
  readonly code: number;
  readonly description: string;

  constructor(error: GrammyError, config: Config, chat: Chat | undefined) {
    const { method, error_code: code, parameters } = error;
    const description = withoutToken(String(error.description), config);
    super(`Telegram refused ${method}: ${description} (${code}).`, {
      // A wrong token is not permanent: what waits is sent once the operator has put it right.
      permanent: code === 400 || code === 403 || code === 413,
      retryAfterMs: parameters.retry_after === undefined ? undefined : parameters.retry_after * 1000,
      change: chat && changeIn(chat, error),
      fix: fixFor(code),
    });
    this.code = code;
    this.description = description;
  }
}

/** Whether Telegram refused a call with this code and, if they are given, these words. */
export function isRefusal(error: unknown, code: number, words?: RegExp): boolean {
  return error instanceof TelegramRefusal && error.code === code && (words?.test(error.description) ?? true);
}

function fixFor(code: number): string | undefined {
  if (code === 401) return "Check TELEGRAM_BOT_TOKEN against the token that @BotFather shows.";
  if (code === 404) return "Check TELEGRAM_BOT_TOKEN, and TELEGRAM_API_ROOT if you set it.";
  if (code === 409) return "Stop the other program that polls with this token, or give this one its own bot.";
  return undefined;
}

/** The token is in every URL, and errors from a proxy or the runtime can quote the URL. */
function withoutToken(text: string, config: Config): string {
  const token = tokenOf(config);
  return text.replaceAll(token.slice(token.indexOf(":") + 1), "<token>");
}

/** Never has a `cause`, which could hold the token. The host's own errors pass as they are. */
export function unreachable(error: unknown, config: Config): NahidaError {
  const reason = withoutToken(explain(error), config);
  if (error instanceof NahidaError && reason === explain(error)) return error;
  return new ChannelError(`Telegram did not answer: ${reason}`, {
    fix: "If this goes on, check the network, and TELEGRAM_API_ROOT if you set it.",
  });
}

type Methods = Api["raw"];

/** Makes one Bot API call through the context's `fetch`. */
export async function callApi<Result>(
  context: Context,
  call: (api: Methods) => Promise<Result>,
  { chat, seconds = TIMEOUT_SECONDS }: { chat?: Chat; seconds?: number } = {},
): Promise<Result> {
  const { config } = context;
  let status: number | undefined;
  const api = new Api(tokenOf(config), {
    apiRoot: apiRootOf(config),
    timeoutSeconds: seconds,
    // @ts-expect-error grammY's web build calls a standard `fetch`, but ships the types of node-fetch.
    fetch: async (url: string, init: RequestInit) => {
      const signal = init.signal ? AbortSignal.any([init.signal, context.signal]) : context.signal;
      const response = await context.fetch(url, { ...init, signal });
      status = response.status;
      return response;
    },
  });
  try {
    return await call(api.raw);
  } catch (error) {
    const answered = error instanceof GrammyError;
    if (answered && Number.isInteger(error.error_code)) throw new TelegramRefusal(error, config, chat);
    const cause = error instanceof HttpError ? error.error : error;
    const isForeign = answered || cause instanceof SyntaxError;
    throw unreachable(isForeign ? `HTTP ${status} with a body that is not the Bot API's.` : cause, config);
  }
}

/** Makes one call about a chat. A refusal says if the chat has moved, or if the bot is gone from it. */
export function callChat<Result>(
  chat: Chat,
  context: Context,
  call: (api: Methods, place: { chat_id: number; message_thread_id?: number }) => Promise<Result>,
  seconds?: number,
): Promise<Result> {
  const message_thread_id = chat.topic === undefined ? undefined : Number(chat.topic);
  return callApi(context, (api) => call(api, { chat_id: Number(chat.id), message_thread_id }), {
    chat,
    seconds,
  });
}
