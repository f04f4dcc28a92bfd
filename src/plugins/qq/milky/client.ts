import { ChannelError, explain, readBody, SettingsError } from "nahida-sdk";
import * as z from "zod";
import { failureOf, QqDoubt, QqRefusal } from "../errors.ts";
import { parseJson } from "../json.ts";
import { SECONDS } from "../protocol.ts";
import type { Context } from "./config.ts";

const MAX_ANSWER_BYTES = 4_000_000;
const NOT_LOGGED_IN = -403;
const CHECK_ADDRESS = "Check MILKY_BASE_URL, and that the server can be reached from the bot.";

/** No Milky answer came. A server that is down looks the same as a connection that broke after the call. */
export class MilkySilence extends ChannelError {
  constructor(action: string, reason: string) {
    super(`Milky did not answer ${action}: ${reason}`, { mayHaveArrived: true, fix: CHECK_ADDRESS });
  }
}

/** The silence of a server that may still be at work on the call. */
export class MilkyDelay extends MilkySilence {}

/** The silence after a call that is known to have gone out. */
export class MilkyBreak extends MilkySilence {}

const answerSchema = z.object({
  status: z.string(),
  retcode: z.number(),
  message: z.string().nullish(),
  data: z.unknown().optional(),
});

function errorFor(action: string, { status, headers }: Response): ChannelError {
  if (status >= 500) return new MilkySilence(action, `HTTP ${status}.`);
  const message = `Milky refused ${action} with HTTP ${status}.`;
  if (status === 413) return new QqRefusal(`${message} It is too large for the server or its proxy.`);
  if (status === 429)
    return new ChannelError(message, {
      retryAfterMs: Number(headers.get("retry-after")) * 1000 || undefined,
    });
  // None of these is permanent: what waits is sent once the operator has put it right.
  if (status === 401) return new ChannelError(message, { fix: "Check MILKY_ACCESS_TOKEN." });
  const fix = status === 404 ? "The server lacks this call, or MILKY_BASE_URL is wrong." : CHECK_ADDRESS;
  return new ChannelError(message, { fix });
}

async function boundedText(response: Response): Promise<string> {
  const bytes = await readBody(response, MAX_ANSWER_BYTES);
  if (!bytes) throw new QqDoubt(`Milky's answer is over ${MAX_ANSWER_BYTES} bytes.`);
  return new TextDecoder().decode(bytes);
}

async function post(context: Context, action: string, input: object, seconds: number): Promise<string> {
  const { baseUrl, accessToken } = context.config;
  if (!baseUrl) throw new SettingsError("Milky has no server.", { fix: "Set MILKY_BASE_URL." });
  // The timer of `AbortSignal.timeout` would keep the object awake after the call.
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), seconds * 1000);
  try {
    const response = await context.fetch(`${baseUrl.replace(/(?:\/api)?\/*$/, "")}/api/${action}`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(accessToken && { authorization: `Bearer ${accessToken}` }),
      },
      body: JSON.stringify(input),
      signal: AbortSignal.any([late.signal, context.signal]),
    });
    if (response.ok) return await boundedText(response);
    await response.body?.cancel();
    throw errorFor(action, response);
  } catch (error) {
    if (error instanceof MilkySilence || error instanceof QqDoubt) throw error;
    if (error instanceof ChannelError)
      throw error.mayHaveArrived ? new MilkyBreak(action, error.message) : error;
    if (late.signal.aborted) throw new MilkyDelay(action, `${seconds} s have passed.`);
    throw new MilkySilence(action, explain(error));
  } finally {
    clearTimeout(timer);
  }
}

/** Makes one call through the context's `fetch`. It never retries. */
export async function callApi<Output>(
  context: Context,
  action: string,
  input: object,
  output: z.ZodType<Output>,
  seconds = SECONDS.reading,
): Promise<Output> {
  const answer = answerSchema.safeParse(parseJson(await post(context, action, input, seconds))).data;
  if (!answer) throw new MilkySilence(action, "What came back is not Milky's JSON.");
  const { status, retcode, message, data } = answer;
  if (retcode === NOT_LOGGED_IN)
    throw new ChannelError(`Milky refused ${action}: QQ is offline.`, { fix: "Log in on the Milky server." });
  if (status !== "ok") throw failureOf("Milky", action, retcode, message ?? "");
  const parsed = output.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new QqRefusal(`Milky's answer to ${action} is malformed: ${z.prettifyError(parsed.error)}`);
}
