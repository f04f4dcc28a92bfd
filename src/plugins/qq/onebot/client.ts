import { ChannelError } from "nahida-sdk";
import * as z from "zod";
import { failureOf, QqDoubt, QqRefusal } from "../errors.ts";
import { parseJson } from "../json.ts";
import { SECONDS } from "../protocol.ts";
import { shown } from "../segments.ts";
import type { Context } from "./config.ts";

export const SOCKET = "onebot";

const echoSchema = z.object({ echo: z.string() });
const answerSchema = z.object({
  status: z.string(),
  retcode: z.number(),
  data: z.unknown().optional(),
  message: shown,
  wording: shown,
});

/** The id of the call that a frame answers. Most frames are events, and are not parsed here. */
export function echoOf(frame: string): string | undefined {
  return frame.includes('"echo"') ? echoSchema.safeParse(parseJson(frame)).data?.echo : undefined;
}

/** Makes one call over the socket. It never retries. */
export async function callAction<Output>(
  context: Context,
  action: string,
  params: object,
  output: z.ZodType<Output>,
  timeoutSeconds = SECONDS.reading,
): Promise<Output> {
  const id = crypto.randomUUID();
  const frame = JSON.stringify({ action, params, echo: id });
  const reply = await context.callSocket(SOCKET, { id, frame, timeoutSeconds }).catch((error: unknown) => {
    const isInDoubt = error instanceof ChannelError && error.mayHaveArrived;
    // Only what sends could be done twice.
    if (isInDoubt && !action.startsWith("get_")) throw new QqDoubt(`OneBot did not answer ${action}.`);
    throw error;
  });

  const answer = answerSchema.safeParse(parseJson(reply)).data;
  if (!answer) throw new QqDoubt(`OneBot's answer to ${action} is malformed.`);
  const { status, retcode, data, message, wording } = answer;
  // `async` means accepted, with no word on the outcome.
  if (status !== "ok" && status !== "async")
    throw failureOf("OneBot", action, retcode, wording || message || "");
  const parsed = output.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new QqRefusal(`OneBot's answer to ${action} is malformed: ${z.prettifyError(parsed.error)}`);
}
