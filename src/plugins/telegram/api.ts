// Loaded at start-up: on first use it would take most of a webhook's 10 ms of CPU.
import { Api, GrammyError, HttpError } from "grammy/web";
import { ChannelError, explain, NahidaError, type PluginContext } from "nahida-sdk";
import { apiRootOf, type Config, tokenOf } from "./config.ts";

export type Context = PluginContext<Config>;

/** Above the wait of a long poll. */
const TIMEOUT_SECONDS = 45;

/** The Bot API answered, and said no. */
export class TelegramRefusal extends ChannelError {
  readonly code: number;
  readonly description: string;

  constructor(method: string, code: number, description: string, retryAfterSeconds: number | undefined) {
    super(`Telegram refused ${method}: ${description} (${code}).`, {
      // A wrong token is not permanent: what waits is sent once the operator has put it right.
      permanent: code === 400 || code === 403 || code === 413,
      retryAfterMs: retryAfterSeconds === undefined ? undefined : retryAfterSeconds * 1000,
      fix: fixFor(code),
    });
    this.code = code;
    this.description = description;
  }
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

function refusal(error: GrammyError, config: Config): TelegramRefusal {
  const description = withoutToken(String(error.description), config);
  return new TelegramRefusal(error.method, error.error_code, description, error.parameters.retry_after);
}

type Methods = Api["raw"];

/** Makes one Bot API call through the context's `fetch`. */
export async function callApi<Result>(
  context: Context,
  call: (api: Methods) => Promise<Result>,
): Promise<Result> {
  const { config } = context;
  let status: number | undefined;
  const api = new Api(tokenOf(config), {
    apiRoot: apiRootOf(config),
    timeoutSeconds: TIMEOUT_SECONDS,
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
    if (answered && Number.isInteger(error.error_code)) throw refusal(error, config);
    const cause = error instanceof HttpError ? error.error : error;
    const isForeign = answered || cause instanceof SyntaxError;
    throw unreachable(isForeign ? `HTTP ${status} with a body that is not the Bot API's.` : cause, config);
  }
}
