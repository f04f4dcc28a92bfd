import { ChannelError } from "nahida-sdk";

/** The server understood the call and said no, so another form of the message may be sent in its place. */
export class QqRefusal extends ChannelError {
  constructor(message: string) {
    super(message, { permanent: true });
  }
}

/** The call went out and its outcome is unknown. It is not repeated, since QQ has no idempotency key. */
export class QqDoubt extends ChannelError {
  constructor(message: string) {
    super(message, { permanent: true, mayHaveArrived: true });
  }
}

/** The error for an answer of `failed`. A server that tires of waiting for QQ has often sent the message. */
export function failureOf(server: string, action: string, retcode: number, words: string): ChannelError {
  const message = `${server} refused ${action}: ${words.slice(0, 300) || "no reason given"} (${retcode}).`;
  return /time ?out|timed out|超时/i.test(words) ? new QqDoubt(message) : new QqRefusal(message);
}
